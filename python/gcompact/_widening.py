"""Makes a parameter that has a type keep it, as np.float64(0.1) does beside an array of float32.

The C library rounds a constant to the float that it meets, but computes in f64 where two values of different types
meet. So such a parameter is respelled as a value that is not constant.
"""

import re
from array import array

from ._fields import Field
from ._parameters import LIST_CODES, Parameter, Value

_TOKEN = re.compile(r"`[^`]*`|[\w.$]+|<<|>>|[<>=!]=|&&|\|\||\S")
_NARROW_FLOATS = {"float16": 2, "bfloat16": 2, "float32": 4, "complex64": 4}
_COMPARISONS = {"<", "<=", ">", ">=", "==", "=", "!="}
# "" is either end of the predicate.
_CLAUSE_ENDS = {"", "and", "or", "&&", "||"}
_OPERAND_ENDS = _CLAUSE_ENDS | _COMPARISONS | {"(", ")", ",", "not", "!"}
_VARYING_ZERO = "(index() < 0)"


def _clause_at(words: list[str], place: int) -> str:
    start = end = place
    while words[start - 1] not in _CLAUSE_ENDS:
        start -= 1
    while words[end] not in _CLAUSE_ENDS:
        end += 1
    return " ".join(words[start:end])


def _narrowest_float(clause: str, fields: list[Field]) -> int:
    """In bytes, among the fields that the clause may test."""
    sizes = [8]
    for name, type_name, _ in fields:
        if len(fields) == 1 or "$" in clause or name.lower() == "x" or name.lower() in clause.lower():
            sizes.append(_NARROW_FLOATS.get((type_name or "").partition("[")[0].removesuffix("be"), 8))
    return min(sizes)


def _is_exact_in_f32(value: Value) -> bool:
    if isinstance(value, tuple):
        numbers = array(LIST_CODES[value[0]], value[1]).tolist()
    else:
        numbers = [float.fromhex(value) if isinstance(value, str) else value]
    return array("f", numbers).tolist() == numbers


def _is_only_compared(before: str, after: str) -> bool:
    return {before, after} <= _OPERAND_ENDS and bool({before, after} & _COMPARISONS)


def widen(predicate: str, parameters: tuple[Parameter, ...], fields: list[Field]) -> str:
    """The predicate itself, if no parameter's type can matter."""
    typed = {name: (value, size) for name, value, size in parameters if size}
    if not typed:
        return predicate
    tokens = list(_TOKEN.finditer(predicate))
    words = [token[0] for token in tokens] + [""]
    # From the right, so that the earlier tokens stay in place.
    for k, token in reversed(list(enumerate(tokens))):
        if (name := token[0].strip("`")) not in typed or words[k + 1] == "(":
            continue
        (value, size), narrowest = typed[name], _narrowest_float(_clause_at(words, k), fields)
        is_only_compared = isinstance(value, tuple) or _is_only_compared(words[k - 1], words[k + 1])
        if size <= narrowest or (narrowest == 4 and is_only_compared and _is_exact_in_f32(value)):
            continue
        if not isinstance(value, tuple):
            predicate = f"{predicate[: token.start()]}({token[0]} - {_VARYING_ZERO}){predicate[token.end() :]}"
        elif words[k - 1] == "in":
            # A list is constant, so what is looked up in it is widened.
            operator = k - 2 if words[k - 2] == "not" else k - 1
            is_short_form = words[operator - 1] in _OPERAND_ENDS - {")"}
            start = tokens[operator].start()
            predicate = f"{predicate[:start]} {'x' if is_short_form else ''} - {_VARYING_ZERO} {predicate[start:]}"
    return predicate
