/* Preloaded on every host: without it, MPICH 4.0 over UCX's TCP often hangs in MPI_Finalize,
 * closing its endpoints. Report them closed at once; they go when UCX's worker is destroyed. */
#include <stddef.h>

void* ucp_disconnect_nb(void* endpoint) {
  (void)endpoint;
  return NULL; /* UCS_OK */
}
