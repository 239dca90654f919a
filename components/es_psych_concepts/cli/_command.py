"""The click classes of every command below `psych-concepts`."""

from collections import Counter

import click


class LlmOption(click.Option):
    """Stands apart in --help, since few users have a language model."""


class Subcommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Left alone, click keeps the last of two values, and the user believes that both were used."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and _takes_one_value(option) and not ctx.resilient_parsing:
                ctx.fail(f"{' or '.join(option.opts + option.secondary_opts)} can be given only once.")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        for title, is_llm in (("Options", False), ("Options for a language model", True)):
            records = [option.get_help_record(ctx) for option in options if isinstance(option, LlmOption) == is_llm]
            if shown := [record for record in records if record]:
                with formatter.section(title):
                    formatter.write_dl(shown)


class Subgroup(click.Group):
    command_class = Subcommand


def _takes_one_value(param: click.Parameter) -> bool:
    return isinstance(param, click.Option) and not param.multiple and (not param.is_flag or bool(param.secondary_opts))
