"""Two ranks send each other 1000 bytes through ctypes, with Open MPI.

The argument says when the function is taken from the library: "late", after
mpi4py has started MPI; "early", before that; or "alone", without mpi4py.
"""
import ctypes
import importlib
import sys

when = sys.argv[1]
if when == "late":
    importlib.import_module("mpi4py.MPI")
mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
exchange = mpi.MPI_Sendrecv_replace
if when == "early":
    importlib.import_module("mpi4py.MPI")
if when == "alone":
    mpi.MPI_Init(None, None)

world = ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
byte = ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_byte"))
rank = ctypes.c_int()
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
peer = 1 - rank.value
data = ctypes.create_string_buffer(1000)
exchange(data, 1000, byte, peer, 0, peer, 0, world, None)
if when == "alone":
    mpi.MPI_Finalize()
