"""Makes a parameter that has a type keep it, as np.float64(0.1) does beside an array of float32.

The C library rounds a constant to the float that it meets, but computes in f64 where two values of different types
meet. So such a parameter is respelled as a value that is not constant. That is slow, so where a field of f32 is just
compared with it, the comparison is changed to suit the rounding instead.
"""

import re
from array import array

from ._fields import Field
from ._parameters import LIST_CODES, Parameter, Value

_TOKEN = re.compile(r"`[^`]*`|[\w.$]+|<<|>>|[<>=!]=|&&|\|\||\S")
# In tokens with a blank between each two.
_PLAIN_FIELD = re.compile(r"(?:abs \( )?(`[^`]*`|[^\W\d][\w.]*|\$\d+|)(?: \[ \d+ \])?(?: \))?")
_NARROW_FLOATS = {"float16": 2, "bfloat16": 2, "float32": 4, "complex64": 4}
_ORDERS = {"<", "<=", ">", ">="}
_COMPARISONS = _ORDERS | {"==", "=", "!="}
# "" is either end of the predicate.
_CLAUSE_ENDS = {"", "and", "or", "&&", "||"}
_CHAIN_ENDS = _CLAUSE_ENDS | {"(", ")", ","}
_OPERAND_ENDS = _CHAIN_ENDS | _COMPARISONS | {"not", "!"}
_VARYING_ZERO = "(index() < 0)"


def _words_from(words: list[str], place: int, step: int, ends: set[str]) -> str:
    """Up to one of `ends` that is outside any brackets that they open."""
    opening, closing = ("(", ")")[::step]
    taken, depth = [], 0
    while (word := words[place]) and (depth > 0 or word == opening or word not in ends):
        depth += (word == opening) - (word == closing)
        taken.append(word)
        place += step
    return " ".join(taken[::step])


def _item_type(field: Field) -> str:
    return (field[1] or "").partition("[")[0].removesuffix("be")


def _narrowest_float(words: list[str], place: int, fields: list[Field]) -> int:
    """In bytes, among the fields that the word there may meet."""
    clause = " ".join(_words_from(words, place, step, _CLAUSE_ENDS) for step in (-1, 1)).lower()
    sees_all = len(fields) == 1 or "$" in clause
    seen = [field for field in fields if sees_all or field[0].lower() in f"x {clause}"]
    return min([_NARROW_FLOATS.get(_item_type(field), 8) for field in seen], default=8)


def _is_plain_f32(operand: str, fields: list[Field], parameters: tuple[Parameter, ...]) -> bool:
    """Whether it is a field of f32, or the `abs` of one."""
    match = _PLAIN_FIELD.fullmatch(operand)
    if not match or (name := match[1].strip("`")) in [parameter[0] for parameter in parameters]:
        return False
    named = [field for field in fields if field[0] == name]
    may_be_any = name in ("", "x", "abs") or name.startswith("$")
    return set(map(_item_type, fields if may_be_any else named)) == {"float32"}


def _numbers_in(value: Value) -> list[float]:
    if isinstance(value, tuple):
        return [*array(LIST_CODES[value[0]], value[1])]
    return [float.fromhex(value) if isinstance(value, str) else value]


def _order_to_suit(order: str, number: float, is_on_right: bool) -> str:
    """The only f32 whose answer the rounding can change is the rounded number itself."""
    rounded = array("f", [number])[0]
    # The C library doesn't round to 0.
    if rounded in (0, number):
        return order
    passes = (rounded > number) == ((order[0] == ">") == is_on_right)
    return order[0] + "=" * passes


def widen(predicate: str, parameters: tuple[Parameter, ...], fields: list[Field]) -> str:
    """The predicate itself, if no parameter's type can matter."""
    typed = {name: (value, size) for name, value, size in parameters if size}
    if not typed:
        return predicate
    tokens = _TOKEN.findall(predicate)
    words, spelled, gaps = [*tokens, ""], list(tokens), _TOKEN.split(predicate)
    for k, word in enumerate(tokens):
        if word.strip("`") not in typed or words[k + 1] == "(":
            continue
        (value, size), narrowest = typed[word.strip("`")], _narrowest_float(words, k, fields)
        if size <= narrowest:
            continue
        numbers, neighbours = _numbers_in(value), {words[k - 1], words[k + 1]}
        is_only_compared = isinstance(value, tuple) or (neighbours <= _OPERAND_ENDS and neighbours & _COMPARISONS)
        if narrowest == 4 and is_only_compared and array("f", numbers).tolist() == numbers:
            continue
        if isinstance(value, tuple):
            if words[k - 1] == "in":
                # A list is constant, so what is looked up in it is widened.
                operator = k - 2 if words[k - 2] == "not" else k - 1
                is_short_form = words[operator - 1] in _OPERAND_ENDS - {")"}
                spelled[operator] = f" {'x' * is_short_form} - {_VARYING_ZERO} {words[operator]}"
            continue
        side = -1 if words[k - 1] in _ORDERS else 1
        # A larger integer would be rounded twice on its way to f32.
        is_one_bound = words[k + side] in _ORDERS and words[k - side] in _CHAIN_ENDS and abs(numbers[0]) < 2**53
        if is_one_bound and _is_plain_f32(_words_from(words, k + 2 * side, side, _OPERAND_ENDS), fields, parameters):
            spelled[k + side] = _order_to_suit(words[k + side], numbers[0], side < 0)
        else:
            spelled[k] = f"({word} - {_VARYING_ZERO})"
    return "".join(gap + word for gap, word in zip(gaps, [*spelled, ""], strict=True))
