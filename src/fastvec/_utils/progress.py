"""Progress bars."""

from collections.abc import Callable, Generator, Iterable

from .errors import import_optional


def track_progress[T](
    items: Iterable[T], total: int | None, unit: str, get_size: Callable[[T], int] = lambda _: 1
) -> Generator[T]:
    """Yield `items` while a bar shows their total size. Closing the generator closes the bar."""
    tqdm = import_optional("tqdm.auto", "tqdm", "progress=True").tqdm
    with tqdm(total=total, unit=f" {unit}") as bar:
        for item in items:
            bar.update(get_size(item))
            yield item
