"""How CARDSCORE reads an applicant's cells: helper functions that know no card, and the formulas that find a bin.

A cell is a number, a tidied text, "" for a blank or an error, or FALSE where the applicants lack the column. Text is
read as a number only where every locale agrees on it. Any other is a word, which a card refers.
"""

from collections.abc import Iterable

from xlscore.export.matching import EMPTIES
from xlscore.model.bins import Characteristic
from xlscore.report.card import grid
from xlscore.report.card.bin_formulas import is_listed
from xlscore.report.card.placed import CardOnSheet, literal
from xlscore.report.layout.functions import HELPER
from xlscore.table.text import BLANK_WORDS, BOOLEANS, number_text

TIDY, CELL, KEY, PLAIN, NUMBER, DATE = (
    HELPER + name for name in ("tidy", "cell", "key", "plain", "number", "date")
)

_MOST_WRITTEN_NUMBERS = 100


def _array(texts: Iterable[str]) -> str:
    return "{" + ",".join(f'"{text}"' for text in texts) + "}"


def _without_digits(text: str) -> str:
    for digit in range(10):
        text = f'SUBSTITUTE({text},"{digit}","")'
    return text


def _booleans(value: int) -> str:
    return _array(word for word in BOOLEANS if BOOLEANS[word] == value)


READERS = {
    # Spacing as `fold` leaves it.
    TIDY: 'LAMBDA(given,TRIM(SUBSTITUTE(SUBSTITUTE(SUBSTITUTE(SUBSTITUTE(given&"",CHAR(10)," "),CHAR(13)," "),'
    'CHAR(9)," "),UNICHAR(160)," ")))',
    CELL: "LAMBDA(applicants,line,titles,title,LET(place,XMATCH(title,titles),IF(ISERROR(place),FALSE,"
    'LET(given,INDEX(applicants,line,place),IF(ISERROR(given),"",IF(ISNUMBER(given),given,'
    f"IF(ISLOGICAL(given),IF(given,1,0),LET(word,{TIDY}(given),"
    f'IF({is_listed("LOWER(word)", EMPTIES)},"",word)))))))))',
    # The number that a text such as -12.5 is, or else the text. 007, .5 and 3. are codes.
    PLAIN: 'LAMBDA(word,LET(digits,IF(LEFT(word,1)="-",MID(word,2,99),word),'
    f'marks,{_without_digits("digits")},whole,FIND(".",digits&".")-1,'
    'IF(AND(OR(marks="",marks="."),whole>0,whole<16,RIGHT(digits,1)<>".",OR(whole=1,LEFT(digits,1)<>"0")),'
    'NUMBERVALUE(word,".",","),word)))',
    # As `category_key` gives it, but a number stays one.
    KEY: 'LAMBDA(given,IF(ISNUMBER(given),given,IF(ISLOGICAL(given),"",IF(given="","",LET(word,LOWER(given),'
    f"IF(ISNUMBER(XMATCH(word,{_booleans(1)})),1,IF(ISNUMBER(XMATCH(word,{_booleans(0)})),0,{PLAIN}(word))))))))",
    # Without its unit. Text such as 4.200 stays a word where training leaves in doubt what the point means.
    NUMBER: "LAMBDA(given,unit,is_in_doubt,IF(ISTEXT(given),LET(word,LOWER(given),"
    'bare,IF(AND(unit<>"",RIGHT(word,LEN(unit))=unit),TRIM(LEFT(word,LEN(word)-LEN(unit))),word),'
    f'amount,{KEY}(bare),IF(AND(ISNUMBER(amount),NOT(AND(is_in_doubt,LEFT(RIGHT("    "&bare,4),1)="."))),amount,word)),'
    f"{KEY}(given)))",
    # Of text that starts with a date such as 2024-01-31.
    DATE: 'LAMBDA(given,IF(ISTEXT(given),IF(AND(MID(given,5,1)="-",MID(given,8,1)="-",LEN(given)>9,'
    f'{_without_digits("LEFT(given,10)")}="--",OR(LEN(given)=10,MID(given,11,1)=" ",MID(given,11,1)="t")),'
    "IFERROR(LET(serial,DATE(LEFT(given,4)*1,MID(given,6,2)*1,MID(given,9,2)*1),"
    "IF(AND(YEAR(serial)=LEFT(given,4)*1,MONTH(serial)=MID(given,6,2)*1),serial,given)),given),given),given))",
}


class AnswerPlaces:
    """Templates of the formulas for an answer's place among one characteristic's rows on the card, from 0.

    Places are counted between cells, so they follow a row that is inserted.
    """

    def __init__(self, on: CardOnSheet, section: int, item: Characteristic) -> None:
        self.on, self.item = on, item
        self.all, self.ranges, self.blanks, self.values = (
            on.rows_of(*types, section=section) for types in ((), grid.RANGES, grid.BLANKS, ("value", "or"))
        )
        self.other = self._place(self.all[-1])
        self.blank = self._place(self.blanks[0]) if self.blanks else self.other

    def of_category(self, key: str) -> str:
        """A category such as 12% arrives as a number when it is typed into a cell."""
        otherwise = self.other
        written = [
            (n, code) for n, code in self.item.written_numbers.items() if n not in self.item.special_numbers
        ]
        if written:
            numbers, codes = (
                ",".join(map(number_text, own)) for own in zip(*written[:_MOST_WRITTEN_NUMBERS], strict=True)
            )
            otherwise = f"IFERROR(INDEX({{{{{codes}}}}},XMATCH({key},{{{{{numbers}}}}})),{otherwise})"
        return f'IF({key}="",{self.blank},{self._listed(key, otherwise)})'

    def of_number(self, number: str) -> str:
        """``number`` may also be a word, or "" for a blank."""
        ranged = "0"
        if len(self.ranges) == 2:
            ranged = f"IF({number}>={self._cells(grid.FROM, self.ranges[1:])},1,0)"
        elif len(self.ranges) > 2:
            ranged = f"IFERROR(MATCH({number},{self._cells(grid.FROM, self.ranges[1:])},1),0)"
        if self.on.card.version > 1:
            lower, upper = (self._cells(header, self.all[-1:]) for header in (grid.FROM, grid.BELOW))
            is_far = f"OR(AND(ISNUMBER({lower}),{number}<{lower}),AND(ISNUMBER({upper}),{number}>={upper}))"
            ranged = f"IF({is_far},{self.other},{ranged})"
        word = f"IF({is_listed(number, sorted(BLANK_WORDS))},{self.blank},{self.other})"
        return (
            f'IF({number}="",{self.blank},{self._listed(number, f"IF(ISNUMBER({number}),{ranged},{word})")})'
        )

    def _listed(self, key: str, otherwise: str) -> str:
        """XMATCH, unlike MATCH, takes no * or ? for a pattern."""
        if not self.values:
            return otherwise
        values, first = self._cells(grid.VALUE, self.values), self._place(self.values[0])
        if len(self.values) == 1:
            return f"IF({key}=IF(ISTEXT({values}),{TIDY}({values}),{values}),{first},{otherwise})"
        listed = [
            self.on.rows[row].cells.get(grid.VALUE) for row in range(self.values[0], self.values[-1] + 1)
        ]
        if any(x is None or (isinstance(x, str) and x != " ".join(x.split())) for x in listed):
            values = f"MAP({values},LAMBDA(listed,IF(ISNUMBER(listed),listed,{TIDY}(listed))))"
        return f"IFERROR({first}-1+XMATCH({key},{values}),{otherwise})"

    def _place(self, row: int) -> str:
        return "0" if row == self.all[0] else f"(ROWS({self._cells(grid.POINTS, [self.all[0], row])})-1)"

    def _cells(self, header: str, rows: list[int]) -> str:
        return literal(self.on.cells(header, rows))
