"""The pages before anything is recorded."""

from tests.support.workers import serving


async def test_an_empty_store_says_how_to_fill_it(world):
    async with serving(world) as client:
        assert "Nothing is recorded here yet" in (await client.get("/")).text
        assert "socialrec serve --watch" in (await client.get("/live")).text
