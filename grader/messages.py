"""What a student is told: a template with arguments, so that no logic has to read a sentence."""

import functools
import hashlib
from typing import Any, Self


class Message(str):
    """`Message("{name} is not a leaf.", name="W1")` is that sentence, and remembers its parts."""

    template: str
    arguments: dict[str, Any]

    def __new__(cls, template: str, /, **arguments: object) -> Self:
        plain = {
            name: value if isinstance(value, Message) or type(value) in (int, float) else str(value)
            for name, value in arguments.items()
        }
        message = super().__new__(cls, template.format(**plain) if plain else template)
        message.template, message.arguments = template, plain
        return message

    def __reduce__(self) -> Any:
        return functools.partial(Message, self.template, **self.arguments), ()

    @property
    def id(self) -> str:
        """The same in every language, and whatever the numbers."""
        inner = [value.id for value in self.arguments.values() if isinstance(value, Message)]
        text = "".join([self.template, *inner])
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def as_message(text: str) -> Message:
    """A sentence without arguments is its own template."""
    return text if isinstance(text, Message) else Message(text)


def to_parts(message: Message) -> tuple[str, dict[str, Any]]:
    return message.template, message.arguments


def from_parts(_: type, parts: Any) -> Message:
    """The `dec_hook` that undoes `to_parts`."""
    if isinstance(parts, str):
        return Message(parts)
    template, arguments = parts
    nested = {k: from_parts(Message, v) for k, v in arguments.items() if isinstance(v, list)}
    return Message(template, **arguments | nested)
