"""What the errors of Python and torch mean for a beginner. Each is known by its own text."""

import difflib
import re

import torch

from grader.checking.house_rules import CHANGED_SETTING, FORCED_DTYPE, WRONG_DEVICE
from grader.checking.unreadable import STILL_A_STUB
from grader.kit.expect import CUT_GRAPH, THROUGH_FLOAT
from grader.messages import Message
from grader.worker.wire import Reply

NO_RETURN = Message("Your function returns nothing. Does every path through it end in `return`?")
VALUES_AND_INDICES = Message(
    "With a dimension, max and min return a pair, (values, indices), not one tensor."
)
NO_LEAF = Message(
    "A tensor whose gradient you need is no leaf, so backward leaves its .grad empty. It was "
    "computed from one that requires grad, as by `* 0.01`, `.to(...)` or `w = w - ...`. Make its "
    "values first, and call requires_grad_() last."
)
NO_GRADIENT = Message(
    "A .grad is None here. backward fills it in only for a leaf that requires grad and was used in "
    "the result. Before that, and after `.grad = None`, there is none."
)
IS_NONE = Message(
    "A value on this line is None. A function without `return` gives None, and so does one that "
    "works in place, such as random.shuffle, list.sort, list.append or backward."
)
WRONG_ARGUMENTS = r"^TypeError: .*(required \S+ argument|takes .* positional arg|unexpected keyw)"

# Errors that a probe meets when it uses what the student's function returned.
IN_PROBE = {
    r"does not require grad and does not have a grad_fn": CUT_GRAPH,
    r"'NoneType' object is not iterable|non-iterable NoneType": NO_RETURN,
    WRONG_ARGUMENTS: (
        "You changed the function's parameters. Keep the `def` line as the stub had it."
    ),
    r"^MissingName": "The function was renamed, indented or deleted. Keep the stub's `def` line.",
}
HABITS = {
    r"bitwise_xor\w*\"? not implemented|operand type\(s\) for \^": (
        "In Python, `^` is not a power: it works on the bits of whole numbers. Write `**`."
    ),
    r"unexpected keyword argument 'axis'|invalid combination of arguments - got \(.*out=NoneType": (
        "That is NumPy's way. Use the tensor's own method, as in X.sum(dim=1)."
    ),
    r"vector \+ matrix @ vector expected": (
        "torch.mv wants a matrix and a vector of shape (d,), and a column (d, 1) is a matrix. "
        "`@` takes either."
    ),
    r"1D tensors expected": (
        "Unlike NumPy's, torch's dot takes only two vectors of shape (n,). `@` takes matrices too."
    ),
    r"(mat2|self) must be a matrix": "torch.mm wants two matrices. `@` takes a vector too.",
    r"transpose\(\) (missing|received)": (
        "Unlike NumPy's, torch's transpose needs the two dimensions to swap. For a matrix, use .T."
    ),
    r"step must be greater than zero": "A tensor has no [::-1]. Its flip method reverses it.",
    r"(maximum|minimum)\(\): argument .* must be Tensor": (
        "Unlike NumPy's, torch's maximum and minimum want two tensors, and no plain number."
    ),
    r"must be Tensor, not (int|float)": (
        "That torch function wants a tensor, and gets a plain number. The math module is for those."
    ),
    r"must be Tensor, not (list|numpy)|Tensor' and 'numpy|ndarray' and 'Tensor": (
        "A list or a NumPy array stands where torch wants a tensor. Stay with tensors throughout."
    ),
    r"builtin_function_or_method": (
        "A method is used without being called: its () is missing. Unlike in NumPy, size is a "
        "method too. Write X.shape[0] or X.numel()."
    ),
    r"'torch.Size' object is not callable": "shape is no method. Write X.shape[0].",
    r"'Tensor' object is not callable": (
        "You call a tensor as if it were a function. .grad, .data and .T take no (), and a "
        "product needs its `*`."
    ),
    r"'list' object has no attribute '(grad|data|shape|sum|mean|reshape|T)'": (
        "That is a Python list, and no tensor. Loop over its items, or stack them into a tensor."
    ),
    r"received an invalid combination of arguments": (
        "That torch function does not take these arguments. The error lists the forms that it "
        "has. A shape is a tuple, as in (n,) or (n, 1)."
    ),
    r"'module' object is not callable": (
        "You call a module, and not the function in it. Write `from name import name`."
    ),
    r"'range' object does not support item assignment": (
        "A range cannot be changed or shuffled. Make a list of it first."
    ),
    r"'float' object cannot be interpreted as an integer|tuple of ints, .*float": (
        "A size or a count has to be an int, and this one is a float. `/` always gives a float, "
        "and `//` keeps ints."
    ),
}
AUTOGRAD = {
    r"Can't call numpy\(\) on Tensor that requires grad": CUT_GRAPH,
    r"can't optimize a non-leaf Tensor": NO_LEAF,
    r"leaf Variable that requires grad .* in-place": (
        "You changed in place a tensor that autograd tracks. Leave an input as it is; "
        "update a parameter inside `with torch.no_grad():`."
    ),
    r"modified by an inplace operation": (
        "An in-place operation, such as `/=` or `exp_()`, overwrote a value that autograd needs "
        "for the gradient. Compute a new tensor instead."
    ),
    r"backward through the graph a second time": (
        "backward runs twice through one graph. Each backward needs a forward pass of its own."
    ),
    r"implicitly created only for scalar outputs": (
        "You call backward on a tensor of several numbers. Reduce it to one number first."
    ),
    r"does not require grad and does not have a grad_fn": (
        "Autograd has no record of this result. Either nothing that it comes from requires grad, "
        "or a step such as detach() or torch.no_grad() cut it off."
    ),
    r"'float' object has no attribute 'backward'": (
        "This is a plain number, as .item() gives. Call backward on the tensor."
    ),
}
SHAPES = {
    r"shapes cannot be multiplied|size mismatch, got (input|\d)|inconsistent tensor size": (
        "The shapes in a product do not fit: A @ B needs as many columns in A as B has rows. "
        "Print both shapes, and see where the one that you did not expect comes from."
    ),
    r"must match the size of tensor|doesn't match the broadcast shape": (
        "Two shapes do not broadcast. Where tensors meet entry by entry, as in + and *, their "
        "sizes must be equal or 1, counted from the right. Print both shapes."
    ),
    r"is invalid for input of size": (
        "The new shape holds another number of entries than the tensor has. Print its shape."
    ),
    r"Dimension out of range|too many indices for tensor": (
        "The tensor has fewer dimensions than this line takes it to have. They count from 0, "
        "and a sum or an index may have removed one. Print its shape."
    ),
    r"Index tensor must have the same number of dimensions": (
        "gather and scatter want an index with as many dimensions as the tensor: for a matrix, "
        "(n, 1) and not (n,)."
    ),
    r"view size is not compatible": (
        "view works only on tensors that lie in order in memory, and a transpose or slice does "
        "not. Which method copies when it must?"
    ),
}
TYPES = {
    r"on the same device|device type tensor to numpy|assign a gradient with device": WRONG_DEVICE,
    r"(same dtype|scalar type|Found dtype).*\b([Ll]ong|Int|Bool|bool)\b": (
        "A tensor of whole numbers or truth values meets one of floats, where torch wants one "
        "dtype. Convert it with .to(X.dtype)."
    ),
    r"same dtype|[Ee]xpected (scalar type|dtype) .*(Double|double)|Found dtype": FORCED_DTYPE,
    r"could not infer output dtype|with (a|two) bool tensors? is not supported": (
        "This step needs floats, and gets truth values or whole numbers. Convert them first."
    ),
    r"tensors used as indices must be": "Indices have to be whole numbers, and these are floats.",
    r"Boolean value of Tensor with more than one": (
        "Python's `if`, `max`, `and` and `or` need one truth value, but a tensor has one an entry. "
        "Use an operation that works entry by entry."
    ),
    r"only one element tensors can be converted|elements cannot be converted to Scalar": (
        "float(), .item(), the math module and each item in torch.tensor([...]) take one number, "
        "not a whole tensor."
    ),
    r"torch\.return_types\.m(ax|in)": VALUES_AND_INDICES,
    r"^OverflowError: .*too large (for a|to convert to) float": THROUGH_FLOAT,
}
PYTHON = {
    r'missing the required "forward"': (
        "Your module has no forward method. Is `def forward` indented inside __init__, or misspelt?"
    ),
    r"before Module.__init__\(\) call": "Your module's __init__ does not call super().__init__().",
    WRONG_ARGUMENTS: "A call on this line does not give the arguments that the function asks for.",
    r"^NameError": "That name does not exist here. Is it misspelt, or is an import missing?",
    r"^UnboundLocalError": "That variable is read before this function has given it a value.",
    r"^ModuleNotFoundError": (
        "That module is not installed here, or its name is misspelt. The course needs only torch."
    ),
    r"^EOFError": "Your code waits for input(), but nobody types while it is graded.",
    r"^SystemExit": "Your code calls exit(), which ends the program. A function should `return`.",
    r"^RecursionError": "Your code calls itself without end, or too deeply for Python.",
    r"may not import": "An answer has to be your own: it cannot use the solutions or the checks.",
    r"^TooLarge": "The result is far larger than the contract asks for.",
}
ANYWHERE = AUTOGRAD | SHAPES | TYPES | HABITS | PYTHON
# What a probe does with a wrong result says little about the student's own lines.
AFTER_THE_CALL = AUTOGRAD | TYPES | PYTHON | IN_PROBE

NO_SUCH_NAME = re.compile(
    r"AttributeError: (?:'(Tensor|Parameter)' object|module 'torch(\.random)?') "
    r"has no attribute '(\w+)'"
)
# NumPy's names, and those of MXNet, in which the book was first written.
IN_TORCH = {
    "array": "torch.tensor",
    "ascontiguousarray": "contiguous()",
    "asnumpy": "numpy()",
    "asscalar": "item()",
    "astype": "to(dtype)",
    "attach_grad": "requires_grad_()",
    "choice": "torch.randint",
    "copy": "clone()",
    "expand_dims": "unsqueeze",
    "fill": "fill_",
    "identity": "torch.eye",
    "normal": "torch.normal",
    "permutation": "torch.randperm",
    "power": "`**`",
    "rand": "torch.rand",
    "randn": "torch.randn",
    "shuffle": "torch.randperm",
    "take_along_axis": "gather",
}


def known_error(reply: Reply) -> str | None:
    if not reply.raised:
        return None
    if reply.changed_settings and not reply.location:  # the probe tripped over it
        return CHANGED_SETTING
    if is_stubs_error(reply):
        return STILL_A_STUB
    if "NoneType" in reply.raised and reads_gradient_of_no_leaf(reply):
        return NO_LEAF
    if missing := NO_SUCH_NAME.match(reply.raised):
        return no_such_name(missing[3], torch.Tensor if missing[1] else torch)
    signs = ANYWHERE if reply.location else AFTER_THE_CALL
    said = next((said for sign, said in signs.items() if re.search(sign, reply.raised)), None)
    if not said and reply.location and "'NoneType'" in reply.raised:
        return NO_GRADIENT if re.search(r"\.grad\b", reply.location) else IS_NONE
    return said


def is_stubs_error(reply: Reply) -> bool:
    """torch raises NotImplementedError too, but always says why."""
    kind, _, why = (reply.raised or "").partition(": ")
    return kind == "NotImplementedError" and (not why or kind in (reply.location or ""))


def reads_gradient_of_no_leaf(reply: Reply) -> bool:
    """torch warns of it. A `print` of such a gradient does no harm."""
    warned = [line for line in reply.printed.split("\n") if "Tensor that is not a leaf" in line]
    return any("print(" not in line for line in warned)


def no_such_name(name: str, owner: object) -> Message:
    if name in IN_TORCH:
        template = "`{name}` is a habit from NumPy or another library. In torch, use {own}."
        return Message(template, name=name, own=IN_TORCH[name])
    if name == "zero_grad":
        return Message("zero_grad belongs to optimizers and modules. A tensor has .grad.zero_().")
    if close := difflib.get_close_matches(name, dir(owner), 1, cutoff=0.8):
        return Message(
            "torch has no `{name}` there. Did you mean `{own}`?", name=name, own=close[0]
        )
    return Message("torch has no `{name}` there. Is it misspelt, or another library's?", name=name)
