// The part of NCCL's interface that the test program uses, for a machine without NCCL's own header.
#pragma once

#include <stddef.h>

typedef struct Communicator* ncclComm_t;
typedef struct {
  char internal[128];
} ncclUniqueId;
typedef enum { ncclUint8 = 1, ncclFloat16 = 6, ncclFloat32 = 7, ncclFloat64 = 8 } ncclDataType_t;
enum { ncclSum };

#ifdef __cplusplus
extern "C" {
#endif
int ncclGetVersion(int* version);
int ncclGetUniqueId(ncclUniqueId* id);
int ncclCommInitRank(ncclComm_t* made, int size, ncclUniqueId id, int rank);
int ncclCommSplit(ncclComm_t parent, int colour, int key, ncclComm_t* made, void* config);
int ncclCommDestroy(ncclComm_t comm);
int ncclGroupStart(void);
int ncclGroupEnd(void);
int ncclSend(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, void* stream);
int ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, void* stream);
int ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, int op, ncclComm_t comm,
                  void* stream);
int ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                  void* stream);
int ncclReduceScatter(const void* from, void* to, size_t count, ncclDataType_t type, int op, ncclComm_t comm,
                      void* stream);
int ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                  void* stream);
int ncclReduce(const void* from, void* to, size_t count, ncclDataType_t type, int op, int root,
               ncclComm_t comm, void* stream);
#ifdef __cplusplus
}
#endif
