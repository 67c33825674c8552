"""For testing a client without the pipeline."""

import pickle

import attrs


@attrs.define
class RecordingCall:
    """A `Call` that lets everything through and notes what the client told it."""

    http: object
    reserved: int = 0
    resumed: dict | None = None

    permits: int = 0
    """Those taken beyond the one that the call came with."""
    charges: list = attrs.Factory(list)
    """The items of each `charge`."""
    own_charge: int | None = None
    """The provider's own figure."""
    waived: bool = False
    notes: list = attrs.Factory(list)
    extras: dict = attrs.Factory(dict)
    """The results given to `also`, by target."""
    slowdowns: list = attrs.Factory(list)

    async def permit(self):
        self.permits += 1

    async def make_room(self):
        pass

    async def parse(self, size, read):
        return pickle.loads(pickle.dumps(read()))  # As from a helper process.

    def charge(self, items, micro_usd=None):
        self.charges.append(items)
        self.own_charge = micro_usd

    def waive(self):
        self.waived = True

    async def journal(self, note):
        self.notes.append(note)

    def also(self, target, result):
        self.extras[target] = result

    def withhold(self):
        pass

    def slow_down(self, seconds):
        self.slowdowns.append(seconds)


def route_of(providers, kind):
    """The route that the pipeline would use for a kind of target."""
    return next(route for provider in providers for route in provider.routes if route.kind == kind)


async def look_up(providers, call, target):
    """The result about one target, by its route."""
    return (await route_of(providers, target.kind).fetch(call, [target]))[target]
