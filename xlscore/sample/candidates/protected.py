"""Attributes that the law of most countries keeps out of credit decisions, known by a column's name or its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from xlscore.sample.candidates.one_hot import Group, is_binary
from xlscore.sample.names import Phrase, plain_words, vocabulary
from xlscore.table.table import Column
from xlscore.table.text import BLANK_WORDS

AGE = "age"
NAMED = "as the option protected says"

_MOST_LABELS = 300
_LONGEST_LABEL = 8
"""In words."""
_NEUTRAL = vocabulary(
    "other others unknown unk u x o xna na none missing unspecified undisclosed declined refused prefer provided "
    "applicable available stated sonstige unbekannt divers autre inconnu otro otros outro altro"
)
_THINGS = vocabulary(
    "purpose reason transaction transfer "
    "car cars vehicle auto make brand colour color paint cuisine restaurant currency product goods item bank "
    "frequency freq rate size grade rating property building dwelling company firm business employer industry "
    "period plan term unit payment repayment cycle interest tenure list card occupation"
)
"""The categories of a column that is named for one of these are not about the applicant."""


@dataclass(frozen=True)
class Attribute:
    """The signs of one protected attribute. Each is a list of words in the main languages, parted by spaces."""

    kind: str
    stems: str = ""
    """They mean nothing else, wherever they stand in a name: ``custgender``."""
    words: str = ""
    """They mean nothing else as a word of a name: ``personal_status_sex``, but not ``Essex``."""
    phrases: str = ""
    """They mean it only if the name says nothing more: ``foreign``, but not ``foreign_currency``."""
    beside: str = ""
    """What may stand beside those phrases."""
    values: str = ""
    """Categories that tell of it. A 0/1 column that is named for one does too."""
    loose_values: str = ""
    """Categories that may stand among those, but tell nothing alone, as ``single`` does."""
    codes: str = ""
    """Whole sets of categories, with commas within a set."""
    unless: str = ""
    """Words of a name under which its categories mean something else, as countries do under ``market``."""

    @cached_property
    def _phrase(self) -> Phrase:
        return Phrase(f"{self.words} {self.phrases}", self.beside)

    @cached_property
    def _flag(self) -> Phrase:
        return Phrase(f"{self.values} {self.phrases}", "not non or and")

    def is_named(self, name: str) -> bool:
        found = plain_words(name)
        run_together = "".join(found).replace("international", "")
        has_stem = any(stem in run_together for stem in vocabulary(self.stems))
        return has_stem or bool(vocabulary(self.words).intersection(found)) or self._phrase.is_all_of(name)

    def is_named_value(self, name: str) -> bool:
        return self._flag.is_all_of(name)

    def has_values(self, labels: Sequence[str]) -> bool:
        """Most of the categories must be about it, so that one ``Spouse`` among guarantors is not enough."""
        spelled = [set(plain_words(label)) for label in labels]
        stated = [found for found in spelled if found and not found & _NEUTRAL]
        short = [found for found in stated if len(found) <= _LONGEST_LABEL]
        telling = sum(bool(found & vocabulary(self.values)) for found in short)
        fitting = sum(bool(found & vocabulary(f"{self.values} {self.loose_values}")) for found in short)
        keys = {label.strip().lower() for label in labels} - _NEUTRAL
        is_coded = any(keys == set(codes.split(",")) for codes in self.codes.split())
        return is_coded or (telling > 0 and 2 * fitting > len(stated))


# The codes A91 to A95 and A201, A202 are those of the Statlog German Credit data, which many analysts start from.
ATTRIBUTES = (
    Attribute(
        "sex",
        stems="gender geschlecht geslacht sukupuoli cinsiyet kelamin pohlavi 性别 性別 성별 الجنس "
        "jantina gioitinh جنسیت เพศ",
        words="sex sexe sexo sesso genero płeć plec kjønn gndr male female пол стать φύλο spol",
        phrases="gen gend gdr sx mf genre genere kön køn koen salutation anrede civilite sexcd nem מין",
        values="male males female females man men woman women mrs miss männlich weiblich maennlich mann frau "
        "herr homme femme masculin féminin monsieur madame mme hombre mujer masculino femenino feminino homem "
        "mulher maschio femmina uomo donna vrouw kobieta mężczyzna erkek kadın pria wanita мужской женский муж жен "
        "男 女 男性 女性 남 여 남성 여성 masc fem maschile femminile signore signora sra "
        "señor señora senhor senhora pani "
        "kvinna kvinne kvinde mand nainen mies muž žena férfi perempuan lelaki laki nữ чоловік жінка ذكر أنثى",
        loose_values="m f mr ms dr prof mx nonbinary sr sig pan nam",
        codes="m,f mr,ms m,w m,w,d m,f,d h,f h,m m,v m,k м,ж a91,a92,a93,a94 a91,a92,a93,a94,a95",
    ),
    Attribute(
        "marital status",
        stems="marital maritial familienstand zivilstand estadocivil etatcivil statocivile stancywilny "
        "burgerlijkestaat matrimonial civilstand medenidurum семейноеположение 婚姻 婚否 既婚 결혼 "
        "sivilstatus sivilstand siviilisaaty rodinnystav csaladiallapot starecivila pernikahan perkawinan honnhan",
        words="married mrtl unmarried divorced widowed verheiratet famges",
        phrases="familystatus famstatus famstat civilstatus civilstate personalstatus martialstatus marstat "
        "marriage marstatus mstatus mstat marit situationfamiliale sitfam estcivil edocivil ecivil relationshipstatus "
        "spouse conjoint marsts civstat civsts famstand familysituation",
        beside="state sts st",
        values="married unmarried marriage divorced widow widowed widower husband wife cohabiting verheiratet ledig "
        "geschieden verwitwet marié mariée célibataire divorcé veuf veuve pacsé casado casada soltero soltera "
        "solteiro solteira divorciado divorciada viudo viuda viúvo coniugato sposato celibe nubile divorziato vedovo "
        "gehuwd ongehuwd gescheiden żonaty zamężna kawaler evli bekar женат замужем холост разведен "
        "已婚 未婚 离异 既婚 ogift ugift skild skilt kawin menikah cerai",
        loose_values="single separated partner partnership family relative child separado séparé getrennt union gift",
        codes="s,m,d s,m,w s,m,d,w sin,mar sin,mar,div sin,mar,div,wid",
    ),
    Attribute(
        "race or ethnic origin",
        stems="ethnic ethnie etnia etnic hautfarbe mothertongue nativelanguage muttersprache 民族 种族 人種 인종",
        words="caste hispanic latino aboriginal indigenous",
        phrases="afkomst populationgroup race racial raza raça rasse razza eth ethn tribe minority "
        "ancestry skincolour skincolor corraca раса",
        beside="group grp origin or and background",
        values="caucasian hispanic latino latina african asian aboriginal indigenous maori islander hawaiian eskimo "
        "branca branco parda pardo preta mestizo",
        loose_values="white black mixed native indian coloured pacific multiracial races amarela indígena",
        codes="white,black white,non-white white,nonwhite white,black,mixed",
    ),
    Attribute(
        "nationality",
        stems="nationalit nacionali migrationback migrationshinter nazionalita narodowosc obywatelstwo "
        "citizenship staatsangehorig "
        "staatsangehoerig staatsburger cittadinanza ciudadania foreignworker nationalorigin immigra gastarb "
        "medborgarskap statsborger kansalaisuus statniprislusnost allampolgar cetateni kewarganegaraan quoctich "
        "гражданств громадянств национальност الجنسية 国籍 국적",
        words="foreigner migrant ausländer auslaender extranjero estrangeiro straniero",
        phrases="nat natl natlty ctzn natio nation national citizen foreign étranger expat expatriate passportcountry "
        "visastatus residencepermit aufenthaltstitel uyruk",
        beside="us uk eu non country",
        values="foreigner citizen immigrant german turkish greek french british english irish scottish italian spanish "
        "portuguese dutch belgian swiss austrian polish czech slovak hungarian romanian bulgarian croatian serbian "
        "albanian russian ukrainian swedish danish norwegian finnish american canadian mexican brazilian colombian "
        "chinese indian pakistani bangladeshi japanese korean vietnamese filipino indonesian thai syrian iraqi "
        "iranian afghan egyptian moroccan algerian nigerian kenyan ghanaian australian saudi emirati deutsch türkisch "
        "italienisch polnisch français française español española mexicana brasileira italiana "
        "germany turkey greece france italy spain portugal poland romania russia ukraine netherlands austria kingdom "
        "usa mexico brazil china india pakistan vietnam philippines syria morocco nigeria deutschland türkei polen",
        unless="country countries geography residence residency address market branch region location land pays pais",
        loose_values="foreign national resident eu",
        codes="a201,a202 domestic,foreign native,foreign native,foreign-born local,foreign national,foreign",
    ),
    Attribute(
        "birthplace",
        stems="birthplace placeofbirth countryofbirth birthcountry cityofbirth birthcity stateofbirth birthstate "
        "nativecountry countryoforigin foreignborn bornabroad geburtsort geburtsland herkunftsland lieudenaissance "
        "paysdenaissance lugardenacimiento paisdenacimiento luogodinascita naturalidade geboorteland "
        "geboorteplaats месторождения 出生地 籍贯",
        phrases="pob cob bornin countryorigin origincountry homecountry herkunft",
    ),
    Attribute(
        "religion",
        stems="religi kirchensteuer konfession wyznanie religia религи вероисповед 宗教 종교",
        phrases="faith creed relig confession agama churchmember",
        values="christian muslim moslem islam jewish hindu buddhist sikh catholic protestant atheist katholisch "
        "evangelisch catholique musulman católico católica",
        loose_values="orthodox agnostic",
    ),
    Attribute(
        "disability or health",
        stems="behinder discapacidad disabilita niepelnospraw arbeidsongeschikt pregnan maternity "
        "schwanger инвалид 残疾 障害者",
        phrases="disability disabilities disabled disab handicap handicapped handicapé deficiência invalidité pwd "
        "healthstatus healthcondition chronicillness",
        beside="registered severe severely physical mental level degree benefit",
        values="disabled disability wheelchair",
        loose_values="abled",
    ),
    Attribute(
        "sexual orientation",
        stems="sexual sexuel lgbt 性取向",
        phrases="orientation",
        values="heterosexual homosexual bisexual gay lesbian",
        loose_values="straight queer asexual",
    ),
)
_PLACES = vocabulary(
    "place country city town state region province county pays lieu ville pais lugar ciudad paese luogo"
)
_BIRTH = vocabulary("birth born naissance nacimiento nascimento nascita")
_FLAGS = {"single": "marital status", "white": "race or ethnic origin", "black": "race or ethnic origin"}
"""Loose values that do tell when a 0/1 column is named for them alone."""


def kind_of_column(column: Column) -> str | None:
    """Which protected attribute it holds, if any. Age is not among these, since it may get points."""
    if kind := _kind_by_name(column.name) or _kind_by_name(column.heading or ""):
        return kind
    if column.kind == "text" and len(column.categories.keys) <= _MOST_LABELS:
        labels = [key for key in column.categories.keys if key not in BLANK_WORDS]
        if kind := _kind_by_values(column.name, labels):
            return kind
    kind = _kind_of_flag(column.name)
    return kind if kind and (is_binary(column) or len(column.categories.keys) == 2) else None


def kind_of_group(group: Group) -> str | None:
    """Of 0/1 columns, whose names say what the group is about or else what its categories are."""
    stem = group.name if group.is_named else ""
    if kind := _kind_by_name(stem):
        return kind
    kinds = [_kind_by_name(column.name) for column in group.columns]
    labels = [re.sub(r"^[\W_]+", "", column.name.removeprefix(stem)) for column in group.columns]
    return kinds[0] if all(kinds) else _kind_by_values(stem, labels) or next(filter(None, kinds), None)


def _kind_by_name(name: str) -> str | None:
    if _PLACES.intersection(plain_words(name)) and _BIRTH.intersection(plain_words(name)):
        return "birthplace"
    found = [attribute.kind for attribute in ATTRIBUTES if attribute.is_named(name)]
    return "sexual orientation" if "sexual orientation" in found else " and ".join(found) or None


def _kind_by_values(name: str, labels: Sequence[str]) -> str | None:
    if _THINGS.intersection(plain_words(name)):
        return None
    possible = (item for item in ATTRIBUTES if not vocabulary(item.unless).intersection(plain_words(name)))
    return next((attribute.kind for attribute in possible if attribute.has_values(labels)), None)


def _kind_of_flag(name: str) -> str | None:
    if kind := _FLAGS.get(" ".join(word for word in plain_words(name) if word not in ("is", "flag"))):
        return kind
    return next((attribute.kind for attribute in ATTRIBUTES if attribute.is_named_value(name)), None)
