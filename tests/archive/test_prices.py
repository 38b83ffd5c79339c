import random
from datetime import datetime, timezone

import genai_prices
from genai_prices.data_snapshot import get_snapshot

from playhead.archive import prices
from playhead.model.messages import Usage

AT = 1_780_000_000


def test_every_models_cost_is_the_price_librarys_own():
    rng, compared = random.Random(0), 0
    for name in sorted({model.id for each in get_snapshot().providers for model in each.models}):
        if found := prices._find(name):
            fresh, output, read, written = (rng.choice([0, 7, 1234, 300_000]) for _ in range(4))
            counts = {"input_tokens": fresh + read + written, "output_tokens": output}
            counts |= {"cache_read_tokens": read, "cache_write_tokens": written}
            when = datetime.fromtimestamp(AT, timezone.utc)
            theirs = found[1].calc_price(
                genai_prices.Usage(**counts), found[0], genai_request_timestamp=when
            )

            assert prices.cost_usd([name], Usage(**counts), AT) == (
                float(theirs.total_price) or None
            ), name
            compared += 1
    assert compared > 300
