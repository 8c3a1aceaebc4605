"""What the name of a column, or of an outcome, says of it."""

import re
import unicodedata
from functools import cache, cached_property

from xlscore.table.text import category_key


def words(name: str) -> list[str]:
    """In lower case, and without digits: ``SK_ID_CURR``, ``LoanID2`` and ``Âge du client`` have 3, 2 and 3."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+|[#№]", parted.lower())


def plain_words(name: str) -> list[str]:
    """The words without the accents of Latin letters."""
    bare = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name))
    return words(unicodedata.normalize("NFC", bare))


@cache
def vocabulary(text: str) -> frozenset[str]:
    return frozenset(plain_words(text))


_FILLERS = (
    "applicant applicants appl app customer cust client clnt borrower borr debtor obligor holder cardholder "
    "accountholder owner person personal member user main primary principal co coapplicant coborrower second "
    "secondary joint guarantor head hh kunde kunden antragsteller cliente solicitante titular emprunteur demandeur "
    "klant klienta клиента заемщика 客户 申请人 借款人 "
    "code cd cod flag flg ind indicator is has type typ cat category name desc description status stat id num no "
    "value val raw clean enc encoded dummy derived reported declared yn yes true f x v n c d s "
    "of the in de del du di da do la d l des der"
)


class Phrase:
    """Names that say one thing and nothing else, as ``CODE_GENDER``, ``custsex`` and ``Sex of applicant`` do.

    ``terms`` are the ways to say it, each written without spaces. Words that only say whose it is or how it is
    coded may stand around it, and so may the words of ``beside``.
    """

    def __init__(self, terms: str, beside: str = "") -> None:
        self._terms, self._beside = vocabulary(terms), vocabulary(f"{_FILLERS} {beside}")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # Words may be run together or not. Only a short filler must be a word of its own.
        def either(options: frozenset[str]) -> str:
            return "|".join(" ?".join(option) for option in sorted(options))

        short = frozenset(word for word in self._beside if len(word) < 3 and word.isascii())
        filler = rf"(?:(?:{'|'.join(sorted(self._beside - short))}|\b(?:{'|'.join(sorted(short))})\b) ?)"
        return re.compile(rf"{filler}*(?:(?:{either(self._terms)}) ?{filler}*)+")

    def is_all_of(self, name: str) -> bool:
        text = " ".join(plain_words(name))
        run_together = text.replace(" ", "")
        # The pattern is slow to compile, and few names need it.
        has_term = any(term in run_together for term in self._terms)
        return has_term and len(text) <= 60 and bool(self._pattern.fullmatch(text))


_BAD = vocabulary(
    "bad default defaulted defaulter defaults delinquent dlq dlqin chargeoff chargedoff chgoff writeoff npl npa "
    "bankrupt ausfall ausgefallen schlecht défaut mauvais impago moroso malo inadimplente mau дефолт 违约 是否违约"
)
_GOOD = vocabulary(
    "good paid repaid settled pif performing creditworthy creditability nondefault gut bon bueno bom getilgt"
)
_OPEN = vocabulary("current running open active late grace indeterminate pending arrears issued laufend")
_YES, _NO = (
    vocabulary("yes y t ja j oui sí sim да 是") | {"1"},
    vocabulary("no n f nein non não нет 否") | {"0"},
)
_VAGUE = vocabulary("status class risk rating result response performance klasse classe clase ziel")
_OUTCOMES = (
    _BAD | _VAGUE | vocabulary("good outcome target label y gb goodbad creditability creditworthy repaid")
)
_AROUND_OUTCOMES = vocabulary(
    "loan credit kredit is has flag flg ind indicator next month months m year yr yrs payment ever in within serious "
    "mis variable var final customer client or"
)
_PAST = vocabulary("history previous prev prior past last former existing earlier bureau record file")
_TIMES = vocabulary(
    "date datum fecha data dt day week month quarter year period vintage cohort time timestamp opened issued applied"
)

_KEYS = vocabulary("id uid uuid guid key ref reference identifier identifiant obs index idx kennung ид")
_NUMBERS = vocabulary(
    "no nr num number nbr nummer numéro número n nro nº # № code código cod номер код numer číslo"
)
_OWNERS = vocabulary(
    "customer cust client cliente borrower member applicant application app account acct acc contract loan case row "
    "record person user debtor obligor serial kunde kunden konto vertrag antrag contrat compte dossier contrato "
    "cuenta klant klient klienta kund клиент клиента договора"
)
_NAMES = vocabulary("name surname full first last nom nombre nome nachname naam")
_KEY_ENDINGS = re.compile(r"(?:nummer|numero|编号|編號|账号|客户号|番号|번호|[^\x00-\u024f]id)$")
_NESTED_CODES = vocabulary("zip zipcode postcode postal post plz naics sic nace mcc")
_CODES = _NESTED_CODES - {"post"} | vocabulary("code cd type id category código typ")
_CODED = vocabulary(
    "purpose occupation profession job housing marriage marital sector industry channel product region state "
    "province district county country branch dealer segment"
)
_QUANTITIES = vocabulary(
    "income salary wage wages pay earnings revenue turnover sales amount amt balance limit value price debt debts "
    "assets savings payment rent cost principal total sum count cnt days months years time age score rate ratio per "
    "of since mileage einkommen gehalt betrag umsatz saldo revenu revenus salaire montant ingreso ingresos monto "
    "loan credit mortgage deposit exposure premium fee profit budget capital equity expenses spend collateral "
    "importe renda valor reddito importo inkomen dochód kwota доход сумма 收入 年收入 金额 年収"
)
_WEIGHTS = vocabulary("weight weights wt wgt gewicht poids peso")
_COUNTS = vocabulary(
    "n count counts cnt freq frequency number num nb loans accounts cases customers applicants total obs anzahl "
    "häufigkeit nombre effectif cantidad frecuencia quantidade aantal количество 数量 件数"
)


def is_outcome(name: str) -> bool:
    """``BAD``, ``Loan_Status`` and ``default payment next month`` are; ``marital status`` is not."""
    found = set(plain_words(name))
    return bool(found & _OUTCOMES) and found <= _OUTCOMES | _AROUND_OUTCOMES


def hints_at_outcome(name: str) -> bool:
    """As ``dpd90`` and ``went_bad`` do, though they are not plainly the outcome."""
    found = set(plain_words(name))
    hints = _OUTCOMES - _VAGUE | {"dpd", "overdue", "late", "arrears", "unpaid"}
    return (bool(found & hints) or found == {"flag"}) and not found & _PAST


def is_time(name: str) -> bool:
    return bool(_TIMES.intersection(plain_words(name)))


def is_vague(name: str) -> bool:
    """Whether a name that `is_outcome` might as well be a predictor's."""
    return set(plain_words(name)) <= _VAGUE


def is_of_the_past(name: str) -> bool:
    return bool(_PAST.intersection(plain_words(name)))


def is_yes_or_no(value: str) -> bool:
    return category_key(value) in _YES | _NO


def is_yes(value: str) -> bool:
    return category_key(value) in _YES


def verdict(value: str, column: str = "") -> str:
    """Whether an outcome's value reads as "bad", "good" or "open", or else "". A yes answers the column's name."""
    found, asked = set(plain_words(value)), set(plain_words(column)) if is_outcome(column) else set()
    if is_yes_or_no(value) and bool(asked & _BAD) != bool(asked & _GOOD):
        return "bad" if (category_key(value) in _YES) == bool(asked & _BAD) else "good"
    if "risk" in asked | found and len(level := found & {"high", "low"}) == 1:
        return "bad" if "high" in level else "good"
    is_bad = bool(found & _BAD) or (
        "off" in found and bool(found & {"charged", "charge", "written", "write"})
    )
    if is_bad or found & _GOOD:
        return "bad" if is_bad != bool(found & {"no", "non", "not", "kein"} and len(found) < 4) else "good"
    return "open" if found & _OPEN else ""


def is_key(name: str) -> bool:
    """Whether it could name an identifier: ``ID``, ``Ref no``, ``Kundennummer``, but not ``Number of loans``."""
    found = plain_words(name)
    if not found or is_quantity(name):
        return False
    return found[-1] in _KEYS | _NUMBERS or is_id(name) or is_owner(name)


def is_id(name: str) -> bool:
    """A name that `is_key`, and cannot be a count's as ``transactions_num`` can."""
    found = plain_words(name)
    return "id" in found or bool(found and _KEY_ENDINGS.search(found[-1]))


def is_owner(name: str) -> bool:
    """Whether it can only name customers or loans: ``ID``, ``borrower``, ``Account no``, ``custid``."""
    found = plain_words(name)
    if found and set(found) <= _NAMES:
        return found[-1] not in ("full", "first", "last")
    if len(found) == 1 and found[0] not in _OWNERS:
        stem = re.sub("(?:id|nr|no|num|nummer|number|key|ref)$", "", found[0])
        return found[0] in _KEYS - {"index"} or (
            stem != found[0] and bool({stem, stem.removesuffix("s")} & _OWNERS)
        )
    rest = set(found) - _KEYS - _NUMBERS - {"name", "de", "del", "du", "sk", "curr"}
    return rest <= _OWNERS and (bool(rest) or "id" in found) and found != ["loan"]


def is_code(name: str, values: int) -> bool:
    """``Region``, ``purpose_code`` and ``Loan type`` are; ``Years in job`` is not, nor ``Housing`` with many values."""
    found = plain_words(name)
    if not found or _QUANTITIES.intersection(found[:-1]) - {
        "income",
        "rate",
        "payment",
        "loan",
        "credit",
        "mortgage",
        "collateral",
    }:
        return False
    is_coded = bool(_CODED.intersection(found)) and set(found) <= _CODED | _NUMBERS | {"loan", "status"}
    return found[-1] in _CODES or (is_coded and found[0] not in _NUMBERS and values <= 60)


def is_nested_code(name: str) -> bool:
    """Postcodes and industry codes are given out so that neighbouring numbers are related."""
    return bool(_NESTED_CODES.intersection(plain_words(name)))


def is_quantity(name: str) -> bool:
    found = plain_words(name)
    return (
        bool(found)
        and found[-1] not in (_KEYS | _NUMBERS) - {"index"}
        and bool(_QUANTITIES.intersection(found))
    )


def is_weight(name: str) -> bool:
    found = set(plain_words(name))
    return bool(found & _WEIGHTS) and found <= _WEIGHTS | {"sample", "sampling", "row", "case"}


def is_count(name: str) -> bool:
    found = set(plain_words(name))
    return bool(found & _COUNTS) and not found & _WEIGHTS
