from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
values = array("d", [1, 1, 1])
numbers = array("i", [1, 1])
if world.rank == 0:
    world.Send(values, 1)
    request = world.Send_init(numbers, 1)
else:
    world.Recv(values, 0)
    request = world.Recv_init(numbers, 0)
for _ in range(2):
    request.Start()
    request.Wait()
request.Free()
world.Barrier()
world.Allreduce(MPI.IN_PLACE, values)
assert values[0] == 2
