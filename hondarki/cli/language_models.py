"""The `lm` command."""

from pathlib import Path
from typing import Annotated

import typer

import hondarki
from hondarki.cli.options import OutputOption, write_output
from hondarki_common.errors import logger

app = typer.Typer()


@app.command("lm")
def run_lm_command(
    texts: Annotated[
        list[Path], typer.Argument(metavar="TEXT...", help="Files with one sentence per line, or corpora.")
    ],
    out: OutputOption = None,
    order: Annotated[int, typer.Option(help="The maximum n-gram order.")] = 3,
    split: Annotated[bool, typer.Option("--split", help="Model stems and endings, not whole words.")] = False,
    weight: Annotated[
        list[float] | None,
        typer.Option(help="A text's interpolation weight; repeat for each text.", show_default="pooled"),
    ] = None,
    tune: Annotated[
        Path | None, typer.Option(help="Tune the interpolation weights on this held-out text.")
    ] = None,
    words: Annotated[Path | None, typer.Option(help="Additional words for the vocabulary.")] = None,
    max_ngrams: Annotated[
        int | None, typer.Option(help="Prune to this many n-grams, excluding unigrams.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Report the perplexity of this text.")] = None,
) -> None:
    """Build an n-gram language model in ARPA format."""
    model = hondarki.lm(
        *texts,
        out=out,
        order=order,
        split=split,
        weights=weight,
        tune=tune,
        words=words,
        max_ngrams=max_ngrams,
        test=test,
    )
    if out is None:
        write_output(model.iter_arpa_chunks(), None)
    size_labels = (f"{count:,} {ngram_order}-grams" for ngram_order, count in enumerate(model.sizes, 1))
    logger.info("%s", ", ".join(size_labels))
    if tune:
        for text_path, weights in zip(texts, model.weights, strict=True):
            logger.info(
                "Weights by order for %s: %s",
                text_path,
                " ".join(f"{order_weight:.3g}" for order_weight in weights),
            )
    if model.test:
        logger.info("%s: %s", test, model.test)
