"""Reasons why a Python program is slow, by name."""

import sys
import threading
import time


class Grid:
    def relax(self, seconds):
        end = time.monotonic() + seconds
        total = 0
        while time.monotonic() < end:
            for i in range(20000): total += i * i % 7  # noqa: E701 // planted: loop
        return total


def größe():
    time.sleep(0.2)  # // planted: sleep


def loop():
    start = time.monotonic()
    Grid().relax(0.8)  # // planted: caller
    print(time.monotonic() - start)
    größe()


def elements():
    import numpy

    values = numpy.ones(20000)
    start, cpu_start = time.monotonic(), time.thread_time()
    while time.monotonic() < start + 1.5:
        sum(values[i] * values[i] for i in range(20000))  # // planted: elements
    print(time.thread_time() - cpu_start)


def log():
    with open("log.txt", "wb", buffering=0) as file:
        for _ in range(300):
            file.write(b"x" * 10)  # // planted: first
            file.write(b"y" * 30)  # // planted: second


def threaded():
    thread = threading.Thread(target=Grid().relax, args=(0.6,))
    thread.start()
    thread.join()


def hang():
    from mpi4py import MPI

    if MPI.COMM_WORLD.rank == 1:
        time.sleep(600)  # // planted: stuck
    MPI.COMM_WORLD.Barrier()  # // planted: barrier


globals()[sys.argv[1]]()
