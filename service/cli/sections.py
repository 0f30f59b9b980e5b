"""Puts the commands together, with a help text that lists them under headings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from typer import Typer
from typer.core import TyperGroup

Sections = Mapping[str, Sequence[Callable[..., None] | Typer]]  # the commands under each heading


class SectionedGroup(TyperGroup):
    """Typer shows headings only with Rich's markup, which would read "[default: …]" as a style."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in ctx.obj.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self._summary(name)) for name in names])

    def _summary(self, name: str) -> str:
        """Returns the first sentence of the command's help."""
        return self.commands[name].get_short_help_str(limit=200)


def app_of(sections: Sections, description: str) -> Typer:
    names = {heading: [*map(_name, commands)] for heading, commands in sections.items()}
    app = Typer(
        cls=SectionedGroup,
        help=description,
        context_settings={"obj": names},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for commands in sections.values():
        for command in commands:
            if isinstance(command, Typer):
                app.add_typer(command)
            else:
                app.command(_name(command))(command)
    return app


def _name(command: Callable[..., None] | Typer) -> str:
    if isinstance(command, Typer):
        return str(command.info.name)
    return command.__name__.replace("_", "-")
