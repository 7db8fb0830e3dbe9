#!/usr/bin/env python3
"""A small mapper for rankfit's exec protocol: ranks that talk most get neighbouring slots.

    rankfit map app.profile --heuristic exec:examples/heaviest_pairs.py
"""

import json
import sys

problem = json.load(sys.stdin)

# Every rank starts as a chain of its own. The heaviest flows join chains first.
chain_of: list[list[int]] = [[rank] for rank in range(problem["ranks"])]
traffic: list[list[int]] = problem["traffic"]
for sender, receiver, _ in sorted(traffic, key=lambda flow: -flow[2]):
    longer, shorter = sorted((chain_of[sender], chain_of[receiver]), key=len, reverse=True)
    if longer is not shorter:
        longer.extend(shorter)
        for rank in shorter:
            chain_of[rank] = longer

# Slots with neighbouring numbers are near each other.
order = [rank for head, chain in enumerate(chain_of) if chain[0] == head for rank in chain]
slot_of = dict(zip(order, sorted(problem["default"])))
for rank in range(problem["ranks"]):
    print(slot_of[rank])
