"""A workbook's function as a host: the card's program as CARDSCORE(applicant, headers, [output]), with no add-in.

The steps are the variables of a LET. A name holds at most 8,192 characters and a LET 126 variables, so they are dealt
into stages, each a hidden function that calls the one before it and appends its own steps to that one's row of results.
The steps for the score come first: it is worked out without the rules, and so needs none of their columns.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Formatter

from xlscore.export.matching import number_reader
from xlscore.model.bins import Characteristic
from xlscore.model.compiler import BinOf
from xlscore.program.cells import IsAmong, IsEmpty, NumberIn, Reading, TextIn
from xlscore.program.expressions import MOST_OPERANDS, Expression, Largest, Named
from xlscore.report.card.bin_formulas import is_listed, is_point_in_doubt
from xlscore.report.card.formulas import LONGEST_OPERAND, Formulas, reference, text_formula
from xlscore.report.card.function_cells import CELL, DATE, KEY, NUMBER, READERS, TIDY, AnswerPlaces
from xlscore.report.card.placed import CardOnSheet
from xlscore.report.layout.functions import FUNCTION, HELPER, LONGEST_FORMULA, as_stored
from xlscore.sample.language.derived import raw_columns
from xlscore.table.text import BLANK_WORDS, fold, key_number

_MAIN = HELPER + "main"
_ARGUMENTS = "applicants,line,titles"
_MOST_STEPS = 100
_MOST_STAGES = 200
"""Excel lets calls with three arguments go 256 deep."""
_ROOM = LONGEST_FORMULA - 250
"""For a stage's steps. The rest is for its call of the stage before."""
_LONGEST_REFERENCE = len(as_stored("INDEX(known,1,9999)"))


@dataclass(frozen=True)
class _Output:
    first: int
    """Its steps follow one another, one for each column of the result."""
    width: int
    lacking: int
    """The step that lists the columns which it needs and the applicants lack."""
    needs_rules: bool


def card_function(on: CardOnSheet) -> dict[str, str]:
    """Each name and its formula, after those that it calls. There are none for a card too large for Excel's limits."""
    steps = _Steps(on)
    program = on.card.program
    reasons = [step for name, step in program.outputs.items() if name.startswith("reason_")]
    scoring = {
        "score": [program.outputs["score"]],
        "points": program.points,
        "risk": [program.outputs["risk_score"]],
    }
    scoring |= {name: [program.outputs[name]] for name in ("pd", "grade") if name in program.outputs}
    deciding = {
        "decision": [program.outputs["decision"]],
        "reasons": reasons,
        "flags": [program.outputs["flags"]],
    }

    outputs = steps.outputs(scoring, on.card.score_columns, needs_rules=False)
    stages = list(_stages(steps.formulas, 0))
    scored = len(stages)
    outputs |= steps.outputs(deciding, on.card.columns, needs_rules=True)
    stages += _stages(steps.formulas, stages[-1].stop)
    if len(stages) > _MOST_STAGES or max(map(_size, steps.formulas)) + 2 * _LONGEST_REFERENCE > _ROOM:
        return {}
    names = {_stage_name(k): _stage(steps.formulas, stage, k) for k, stage in enumerate(stages, 1)}
    wrapper = f'LAMBDA(applicant,headers,[output],{_MAIN}(applicant,headers,IF(ISOMITTED(output),"",output)))'
    return READERS | names | {_MAIN: _main(outputs, scored, len(stages)), FUNCTION: wrapper}


def _main(outputs: dict[str, _Output], scored: int, decided: int) -> str:
    """One row for each applicant. Arrays cannot be nested, so each cell of the result is worked out by itself."""

    def chosen(values: Iterable[int]) -> str:
        return f"CHOOSE(asked,{','.join(str(int(value)) for value in values)})"

    names, each = ",".join(f'"{name}"' for name in outputs), outputs.values()
    short, full = (f"{_stage_name(k)}({_ARGUMENTS})" for k in (scored, decided))
    cell = (
        f"LET(known,IF({chosen(x.needs_rules for x in each)}=1,{full},{short}),"
        f"lacking,INDEX(known,1,{chosen(x.lacking + 1 for x in each)}),"
        f'IF(lacking="",INDEX(known,1,{chosen(x.first for x in each)}+part),'
        'IF(wanted="flags","xlscore: the headers lack "&MID(lacking,3,9999)&".",#VALUE!)))'
    )
    is_empty = 'SUM(MAP(INDEX(applicants,line,0),LAMBDA(given,IF(ISERROR(given),1,LEN(given&"")))))=0'
    return (
        f'LAMBDA(applicants,headers,output,LET(wanted,IF(TRIM(output)="","score",LOWER(TRIM(output))),'
        f'asked,XMATCH(wanted,{{{names}}}),titles,MAP(headers,LAMBDA(given,IFERROR({TIDY}(given),""))),'
        "IF(OR(ISERROR(asked),ROWS(headers)*COLUMNS(headers)<>COLUMNS(applicants)),#VALUE!,"
        f'MAKEARRAY(ROWS(applicants),{chosen(x.width for x in each)},LAMBDA(line,part,IF({is_empty},"",{cell}))))))'
    )


def _stages(formulas: Sequence[str], start: int) -> Iterator[range]:
    """The steps from ``start`` on, in runs that fit in a name."""
    used = 0
    for k in range(start, len(formulas)):
        size = _size(formulas[k]) + 2 * _LONGEST_REFERENCE
        if used + size > _ROOM or k - start == _MOST_STEPS:
            yield range(start, k)
            start, used = k, 0
        used += size
    yield range(start, len(formulas))


def _stage(formulas: Sequence[str], steps: range, number: int) -> str:
    own = [f"step_{k + 1}" for k in steps]
    references = [*(f"INDEX(known,1,{k + 1})" for k in range(steps.start)), *own]
    variables = [f"{name},{formulas[k].format(*references)}" for name, k in zip(own, steps, strict=True)]
    if number > 1:
        variables, own = [f"known,{_stage_name(number - 1)}({_ARGUMENTS})", *variables], ["known", *own]
    return f"LAMBDA({_ARGUMENTS},LET({','.join(variables)},HSTACK({','.join(own)})))"


def _stage_name(number: int) -> str:
    return f"{HELPER}stage_{number}"


def _size(template: str) -> int:
    """In a file, at most, in Excel's units."""
    references = sum(field is not None for _, field, _, _ in Formatter().parse(template))
    return len(as_stored(template).encode("utf-16-le", "replace")) // 2 + references * _LONGEST_REFERENCE


class _Steps(Formulas):
    """A step is a template, in which ``{3}`` stands for the result of step 3. It is held as a sheet's cell would be."""

    def __init__(self, on: CardOnSheet) -> None:
        super().__init__(on)
        self.card = on.card
        self.formulas: list[str] = []
        self._numbers: dict[str, int] = {}
        self._derived = {fold(step.name): step for step in on.card.program.derived}
        self._cells: dict[str, str] = {}

    def outputs(
        self, wanted: Mapping[str, Sequence[Named]], columns: Sequence[str], *, needs_rules: bool
    ) -> dict[str, _Output]:
        tests = [f'IF(ISLOGICAL({self._cell(name)}),{text_formula(", " + name)},"")' for name in columns]
        lacking, found = self._number(self._gathered("{}", "&", tests)), {}
        for name, steps in wanted.items():
            results = [self.held(step) for step in steps]
            found[name] = _Output(len(self.formulas), len(results), lacking, needs_rules)
            self.formulas += results
        return found

    def step(self, node: Named) -> str:
        formula = self.held(node.expression)
        if node.kind == "truth" and (optional := self._optional_columns(node.expression)):
            # A card's scope is not tested where the applicants lack its column.
            formula = f"IF(OR({','.join(f'ISLOGICAL({self._cell(name)})' for name in optional)}),0,{formula})"
        return reference(self._add(formula), node)

    def reading(self, node: Reading) -> str:
        match node:
            case BinOf(item, section):
                return self._add(self._answer(item.answers, section))
            case NumberIn(name):
                reader = number_reader(node)
                number = self._as_number(name, reader)
                if reader.is_date and reader in self.card.characteristics:
                    return f"IF(ISNUMBER({number}),INT({number}),NA())"
                return f"IF(ISNUMBER({number}),{number},NA())"
            case TextIn(name):
                key = self._key(name)
                return (
                    f'IF({key}="",NA(),IF(ISNUMBER({key}),SUBSTITUTE({key}&"",",","."),{self._cell(name)}))'
                )
            case IsEmpty(name, or_blank_word):
                key = self._key(name)
                return is_listed(key, ["", *sorted(BLANK_WORDS)]) if or_blank_word else f'{key}=""'
        assert isinstance(node, IsAmong)
        key = self._key(node.column)
        tests = [
            f"EXACT({key},{text_formula(x)})" if key_number(x) is None else f"{key}={x}" for x in node.keys
        ]
        return self._gathered("OR({})", ",", tests)

    def largest(self, node: Largest) -> str:
        """The largest few of many are among the largest few of each part."""
        numbers = [self._add(self.translate(number)) for number in node.among]
        while len(numbers) > MOST_OPERANDS:
            parts = [
                numbers[start : start + MOST_OPERANDS] for start in range(0, len(numbers), MOST_OPERANDS)
            ]
            numbers = [
                self._add(f"LARGE(HSTACK({','.join(part)}),{place})")
                for part in parts
                for place in range(1, min(node.place, len(part)) + 1)
            ]
        return f"LARGE(HSTACK({','.join(numbers)}),{node.place})"

    def operand(self, node: Expression) -> str:
        formula = self.translate(node)
        return (
            formula
            if _size(formula) <= LONGEST_OPERAND
            else reference(self._add(self.held(node, formula)), node)
        )

    def _answer(self, item: Characteristic, section: int) -> str:
        if item.kind == "group":
            return self._member(item)
        places = AnswerPlaces(self.on, section, item)
        if item.kind == "number":
            return places.of_number(self._as_number(item.name, item))
        return places.of_category(self._key(item.name))

    def _member(self, item: Characteristic) -> str:
        """As on the Scores sheet, a 1 counts its place plus the count of columns, and a blank a small fraction."""
        count = len(item.columns)
        blanks_in_one = 2 ** count.bit_length()
        terms = [
            f'IF({key}="",1/{blanks_in_one},IF({key}=0,0,IF({key}=1,{place},{2 * count})))'
            for place, key in enumerate(map(self._key, item.columns), count)
        ]
        total = self._add(self._gathered("{}", "+", terms))
        other = f"IF({total}<{count}/{blanks_in_one},{count},{item.unseen})" if item.has_rest else item.unseen
        return f"IF(AND({total}>={count},{total}<{2 * count}),INT({total})-{count},{other})"

    def _cell(self, column: str) -> str:
        if fold(column) not in self._cells:
            if derived := self._derived.get(fold(column)):
                formula = self.held(derived.expression)
                formula = f"{TIDY}({formula})" if derived.kind == "text" else formula
            else:
                formula = self._own_cell(column)
            self._cells[fold(column)] = self._add(formula)
        return self._cells[fold(column)]

    def _own_cell(self, column: str) -> str:
        """By the card's name for the column, or else by the header that the training table had."""
        spellings = dict.fromkeys(
            " ".join(x.split()) for x in (column, self.card.record.headers.get(column, column))
        )
        first, *others = (f"{CELL}({_ARGUMENTS},{text_formula(title)})" for title in spellings)
        return f"IF(ISLOGICAL({self._add(first)}),{others[0]},{self._add(first)})" if others else first

    def _key(self, column: str) -> str:
        return self._add(f"{KEY}({self._cell(column)})")

    def _as_number(self, column: str, reader: Characteristic) -> str:
        """The number, or else the word in lower case."""
        number, is_in_doubt = self._cell(column), str(is_point_in_doubt(self.card, column)).upper()
        units = [*reader.units, *(unit.removesuffix("s") for unit in reader.units if len(unit) > 2)]
        for unit in dict.fromkeys(units or [""]):
            number = f"{NUMBER}({number},{text_formula(unit)},{is_in_doubt})"
        return self._add(f"{DATE}({number})" if reader.is_date else number)

    def _optional_columns(self, node: Expression) -> list[str]:
        """Those that it reads itself, and that the card can do without."""
        if isinstance(node, NumberIn | TextIn | IsEmpty | IsAmong):
            needed = set(map(fold, self.card.columns))
            return [
                name for name in raw_columns([node.column], self.card.derivations) if fold(name) not in needed
            ]
        return list(
            dict.fromkeys(name for operand in node.operands for name in self._optional_columns(operand))
        )

    def _gathered(self, form: str, sign: str, parts: list[str]) -> str:
        """A function that can be applied in parts, of more operands than one step could hold."""
        parts = [part if _size(part) <= LONGEST_OPERAND else self._add(part) for part in parts]
        if len(parts) <= MOST_OPERANDS:
            return form.format(sign.join(parts))
        runs = (parts[start : start + MOST_OPERANDS] for start in range(0, len(parts), MOST_OPERANDS))
        return self._gathered(form, sign, [self._add(self._gathered(form, sign, run)) for run in runs])

    def _add(self, formula: str) -> str:
        return f"{{{self._number(formula)}}}"

    def _number(self, formula: str) -> int:
        if formula not in self._numbers:
            self._numbers[formula] = len(self.formulas)
            self.formulas.append(formula)
        return self._numbers[formula]
