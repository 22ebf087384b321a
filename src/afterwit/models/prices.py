"""What tokens cost, from the prices that genai-prices ships with. Nothing is fetched."""

from collections.abc import Sequence

from afterwit.session import Tokens


def price(model: str, requests: Sequence[Tokens]) -> float | None:
    """The cost in US dollars, at list prices, or None if the price is not known.

    Each request is priced alone, since a long one has a higher rate.
    """
    provider, _, name = model.partition(":")
    if provider == "cli" or not name:
        return None
    try:
        from genai_prices import Usage, calc_price

        usages = (
            Usage(
                input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
                output_tokens=tokens.output,
                cache_read_tokens=tokens.cache_read,
                cache_write_tokens=tokens.cache_write,
            )
            for tokens in requests
        )
        return float(sum(calc_price(usage, name, provider_id=provider).total_price for usage in usages))
    except (ImportError, LookupError):
        return None
