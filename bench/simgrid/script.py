"""Turns a stretch of a profile into a script for perform.c, and a simulated run of it into a profile."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

SEND, RECEIVE, WAIT, COLLECTIVE, BLOCK = range(5)


@dataclass
class Event:
    kind: int
    time: int
    computing_ns: int
    fields: list[Any]
    blocks: list[list[int]] = field(default_factory=list)
    is_kept: bool = True

    def message(self, rank: int) -> tuple[int, ...]:
        peer, lane, number = self.fields[:3]
        return (rank, peer, lane, number) if self.kind == SEND else (peer, rank, lane, number)

    def call(self) -> tuple[int, ...]:
        return self.fields[1], self.fields[2], self.fields[4]


def events_of(record: Any) -> list[Event]:
    entries = [entry for entry in record["events"] if isinstance(entry, list)]
    times = accumulate(entry[1] for entry in entries)
    return [Event(entry[0], record["begin_ns"] + time, entry[2], entry[3:]) for entry, time in zip(entries, times)]


def name_senders(rank: int, ranks: list[list[Event]]) -> None:
    """Gives each receive the oldest message that suits it, of those that were sent before it was complete."""
    sends = [(event, sender) for sender, events in enumerate(ranks) for event in events if event.kind == SEND]
    incoming = sorted((pair for pair in sends if pair[0].fields[0] == rank), key=lambda pair: pair[0].time)
    completed: dict[int, int] = {}
    for index, event in enumerate(ranks[rank]):
        if event.kind == WAIT:
            completed |= {index - event.fields[0] + i: event.time for i in range(event.fields[1])}
    for index, event in enumerate(ranks[rank]):
        if event.kind == RECEIVE:
            peer, lane, _ = event.fields
            event.fields = [-1, -1, -1 - index]
            for position, (send, sender) in enumerate(incoming):
                if send.time <= completed.get(index, 0) and peer in (-1, sender) and lane in (-1, send.fields[1]):
                    event.fields = [sender, *incoming.pop(position)[0].fields[1:3]]
                    break


def end_of_what_is_affordable(ranks: list[list[Event]]) -> float:
    """SimGrid takes minutes for the million messages of a stretch of all-to-alls."""
    messages = 0
    for event in sorted((event for own in ranks for event in own), key=lambda event: event.time):
        messages += event.fields[2] if event.kind == COLLECTIVE and event.fields[0] == "alltoall" else event.kind == SEND
        if messages > 200_000:
            return event.time
    return math.inf


def last_shared_stretch(profile: Path, ranks: int) -> list[list[Event]]:
    """The latest span of time that all ranks have recorded, of those with many events. They were on one host."""
    records = [json.loads(line) for line in profile.open() if line.startswith('{"kind":"events"')]
    for record in records:
        record["end_ns"], record["events"] = record.get("end_ns", math.inf), events_of(record)
    stretches = []
    for begin in sorted({record["begin_ns"] for record in records}):
        covering = {record["rank"]: record for record in records if record["begin_ns"] <= begin < record["end_ns"]}
        if len(covering) == ranks:
            end = min(record["end_ns"] for record in covering.values())
            stretches.append([[one for one in covering[rank]["events"] if begin <= one.time < end] for rank in range(ranks)])
    sizes = [sum(map(len, each)) for each in stretches]
    events = [each for each, size in zip(stretches, sizes) if 2 * size >= max(sizes)][-1]
    end = end_of_what_is_affordable(events)
    events = [[event for event in own if event.time < end] for own in events]
    with_wildcards = {record["rank"] for record in records if record.get("wildcards")}
    # The ranks take turns on few cores, so each interruption of the machine lands in one rank's computing.
    longest = sorted(max((event.computing_ns for event in own), default=0) for own in events)[ranks * 9 // 10]
    for rank, own in enumerate(events):
        if rank in with_wildcards:
            name_senders(rank, events)
        for event in own:
            event.computing_ns = min(event.computing_ns, longest)
    return events


class Script:
    """What is whole in a stretch: the messages that have both ends, and the collectives that have all members."""

    def __init__(self, ranks: list[list[Event]]) -> None:
        self.ranks = ranks
        self.sizes: dict[tuple[int, ...], int] = {}
        self.calls: dict[tuple[int, ...], dict[int, tuple[int, Event]]] = defaultdict(dict)
        self.tags: dict[tuple[int, ...], int] = {}
        self.communicators: dict[tuple[int, ...], int] = {}
        ends: Counter[tuple[int, ...]] = Counter()
        for rank, events in enumerate(ranks):
            for event in events:
                if event.kind in (SEND, RECEIVE):
                    ends[event.message(rank)] += 1
                if event.kind == SEND:
                    self.sizes[event.message(rank)] = event.fields[3]
                elif event.kind == COLLECTIVE:
                    self.calls[event.call()][event.fields[3]] = rank, event
                    entered = event
                elif event.kind == BLOCK:
                    entered.blocks.append(event.fields)
        for rank, events in enumerate(ranks):
            for event in events:
                if event.kind in (SEND, RECEIVE):
                    event.is_kept = ends[event.message(rank)] == 2
                elif event.kind == COLLECTIVE:
                    event.is_kept = len(self.calls[event.call()]) == event.fields[2]
        self.actions = [self.actions_of(rank) for rank in range(len(ranks))]

    def tag(self, key: tuple[int, ...]) -> int:
        return self.tags.setdefault(key, len(self.tags))

    def communicator(self, members: tuple[int, ...]) -> int:
        return self.communicators.setdefault(members, len(self.communicators))

    def blocks_as_messages(self, rank: int, event: Event) -> list[list[Any]]:
        call, own = self.calls[event.call()], event.fields[3]
        posts: list[list[Any]] = []
        for position, (member, entry) in sorted(call.items()):
            for target, size in entry.blocks if position != own else ():
                if target in (own, -1):
                    posts.append(["receive", member, self.tag((*event.call(), -1, position, own)), size])
        for target, size in event.blocks:
            for position in call if target == -1 else [target]:
                if position != own:
                    posts.append(["send", call[position][0], self.tag((*event.call(), -1, own, position)), size])
        return posts

    def actions_of(self, rank: int) -> list[list[Any]]:
        actions: list[list[Any]] = []
        posts_of: dict[int, range] = {}
        posts = 0
        for index, event in enumerate(self.ranks[rank]):
            if event.computing_ns > 0:
                actions.append(["compute", event.computing_ns / 1e9])
            new: list[list[Any]] = []
            if event.is_kept and event.kind in (SEND, RECEIVE):
                key = event.message(rank)
                new = [["send" if event.kind == SEND else "receive", event.fields[0], self.tag(key), self.sizes[key]]]
            elif event.is_kept and event.kind == COLLECTIVE:
                call = self.calls[event.call()]
                members = tuple(call[position][0] for position in range(len(call)))
                if event.fields[0] in ("gatherv", "scatterv", "alltoallv", "neighbor"):
                    new = self.blocks_as_messages(rank, event)
                else:
                    actions.append(["collective", event.fields[0], self.communicator(members), *call[0][1].fields[5:]])
            elif event.kind == WAIT:
                first = index - event.fields[0]
                if awaited := [post for i in range(first, first + event.fields[1]) for post in posts_of.pop(i, ())]:
                    actions.append(["wait", len(awaited), *awaited])
            posts_of[index] = range(posts, posts + len(new))
            posts += len(new)
            actions += new
        if rest := [post for posts_left in posts_of.values() for post in posts_left]:
            actions.append(["wait", len(rest), *rest])
        return actions

    def write(self, folder: Path) -> None:
        world = self.communicator(tuple(range(len(self.ranks))))
        for rank, actions in enumerate(self.actions):
            splits = [["split", 0, each.index(rank)] if rank in each else ["split", -1, 0] for each in self.communicators]
            lines = [*splits, ["collective", "barrier", world, 0, 0], *actions]
            (folder / f"script.{rank}").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))

    def times(self, folder: Path) -> list[list[float]]:
        """Of each rank: its start, and the end of each action."""
        files = [folder / f"times.{rank}" for rank in range(len(self.ranks))]
        return [[float(word) for word in file.read_text().split()[len(self.communicators) :]] for file in files]

    def records_of(self, rank: int, times: list[float]) -> list[Any]:
        """What the profiler would have written of the simulated rank, but for its place."""
        clock = [round(1e9 * time) for time in times]
        members_of = list(self.communicators)
        events: list[list[Any]] = []
        records: list[Any] = []
        posts: list[int] = []
        entered: Counter[int] = Counter()
        last, computing, all_computing = clock[0], 0, 0

        def add(kind: int, time: int, *fields: Any) -> None:
            nonlocal last, computing
            events.append([kind, time - last, computing, *fields])
            last, computing = time, 0

        for (name, *fields), begin, end in zip(self.actions[rank], clock, clock[1:]):
            if name == "compute":
                computing += end - begin
                all_computing += end - begin
            elif name == "wait":
                for post in fields[1:]:
                    add(WAIT, end, len(events) - posts[post], 1)
            elif name == "collective":
                operation, communicator, root, size = fields
                members = members_of[communicator]
                place = [communicator + 1, len(members), members.index(rank), entered[communicator]]
                entered[communicator] += 1
                add(COLLECTIVE, begin, operation, *place, root, size)
                add(WAIT, end, 1, 1)
                if members[0] == rank:
                    runs = [[member, 1, 1] for member in members]
                    records.append({"kind": "collective", "op": operation, "members": runs, "series": [[root, size, 1]]})
            else:
                peer, tag, size = fields
                posts.append(len(events))
                add(SEND if name == "send" else RECEIVE, begin, peer, 0, tag, *([size] if name == "send" else []))
                if name == "send":
                    records.append({"kind": "traffic", "rank": rank, "channel": "send", "peers": [[peer, size, 1]]})
        add(BLOCK + 1, clock[-1])
        wall = clock[-1] - clock[0]
        usage = {"wall_ns": wall, "mpi_ns": wall - all_computing, "user_ns": 0, "system_ns": 0, "peak_memory_bytes": 0}
        span = {"begin_ns": clock[0], "from_start": True}
        stretch = {"kind": "events", "rank": rank} | span | {"events": events}
        return [{"kind": "rank", "rank": rank} | usage, stretch, *records]
