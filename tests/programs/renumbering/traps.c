/* Looks for the stand-in wherever it could show. Each rank prints "LAUNCHER'S-RANK RANK", and any fault. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  if (!(condition)) printf("fault: %s\n", #condition)

static int rank, size, errors, copies;
static char deletions[8];

static void note_error(MPI_Comm* comm, int* code, ...) {
  CHECK(*comm == MPI_COMM_WORLD && *code != MPI_SUCCESS);
  ++errors;
}

static int note_copy(MPI_Comm comm, int key, void* extra, void* value, void* copy, int* is_copied) {
  CHECK(comm == MPI_COMM_WORLD && key != MPI_KEYVAL_INVALID && extra == &copies);
  ++copies;
  *(void**)copy = value;
  *is_copied = 1;
  return MPI_SUCCESS;
}

/* The value names the communicator. The world still works while MPI_Finalize deletes those of MPI_COMM_SELF.
 */
static int note_deletion(MPI_Comm comm, int key, void* value, void* extra) {
  (void)key, (void)extra;
  const char* name = comm == MPI_COMM_WORLD ? "w" : comm == MPI_COMM_SELF ? "s" : "d";
  CHECK(comm != MPI_COMM_SELF || strcmp(value, "s") == 0);
  deletions[strlen(deletions)] = *name;
  int now = rank;
  if (comm == MPI_COMM_SELF) MPI_Comm_rank(MPI_COMM_WORLD, &now);
  CHECK(now == rank);
  return MPI_SUCCESS;
}

static void check_ranks(void) {
  int before = -1, other = -1, result = 0;
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &before, 1, MPI_INT, MPI_ANY_SOURCE, 0,
               MPI_COMM_WORLD, &status);
  CHECK(before == (rank + size - 1) % size && status.MPI_SOURCE == before);
  CHECK(PMPI_Comm_rank(MPI_COMM_WORLD, &other) == MPI_SUCCESS && other == rank);
#ifdef MPI_ABI_VERSION
  CHECK(MPI_Comm_fromint(MPI_Comm_toint(MPI_COMM_WORLD)) == MPI_COMM_WORLD);
#else
  CHECK(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_WORLD)) == MPI_COMM_WORLD);
#endif

  MPI_Group group;
  MPI_Comm_group(MPI_COMM_WORLD, &group);
  CHECK(MPI_Group_rank(group, &other) == MPI_SUCCESS && other == rank);
  MPI_Group_free(&group);

  MPI_Comm grid;
  const int is_periodic = 0;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &is_periodic, 1, &grid);
  CHECK(MPI_Comm_compare(grid, MPI_COMM_WORLD, &result) == MPI_SUCCESS && result == MPI_CONGRUENT);
  CHECK(MPI_Comm_compare(MPI_COMM_WORLD, MPI_COMM_WORLD, &result) == MPI_SUCCESS && result == MPI_IDENT);
  MPI_Comm_free(&grid);

  char name[MPI_MAX_OBJECT_NAME];
  MPI_Comm_get_name(MPI_COMM_WORLD, name, &result);
  CHECK(strcmp(name, "MPI_COMM_WORLD") == 0);
}

static void check_attributes(void) {
  int key, plain_key, is_found = 0, *number = NULL;
  char* text = NULL;
  MPI_Comm copy;
  MPI_Comm_create_keyval(note_copy, note_deletion, &key, &copies);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, "w");
  MPI_Comm_set_attr(MPI_COMM_SELF, key, "s");
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &plain_key, NULL);
  MPI_Comm_set_attr(MPI_COMM_WORLD, plain_key, "p");
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_get_attr(copy, plain_key, &text, &is_found);
  CHECK(is_found && strcmp(text, "p") == 0);
  MPI_Comm_get_attr(copy, key, &text, &is_found);
  CHECK(copies == 1 && is_found && strcmp(text, "w") == 0);
  for (int i = 0; i < 2; ++i) {
    MPI_Comm_get_attr(i ? copy : MPI_COMM_WORLD, MPI_TAG_UB, &number, &is_found);
    CHECK(is_found && *number >= 32767);
  }
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &number, &is_found);
  CHECK(is_found && *number == 0);
  MPI_Comm_free(&copy);
}

static void check_errors(void) {
  MPI_Errhandler handler, found;
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &found);
  CHECK(found == handler);
  CHECK(MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER) == MPI_SUCCESS && errors == 1);
  int bytes = 0;
  CHECK(MPI_Type_size(MPI_DATATYPE_NULL, &bytes) != MPI_SUCCESS);
  MPI_Errhandler_free(&found);
  MPI_Errhandler_free(&handler);
}

static void check_session(void) {
#if MPI_VERSION >= 4
  MPI_Session session;
  MPI_Group group;
  int other = -1;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  CHECK(MPI_Group_rank(group, &other) == MPI_SUCCESS && other == rank);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
#endif
}

typedef int RankFunction(MPI_Comm, int*);

/* As ctypes does, and the loader for a plug-in with RTLD_DEEPBIND. */
static RankFunction* search_in_library(const char* name) {
  Dl_info library;
  RankFunction* rank_of = NULL;
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &library);
  *(void**)&rank_of = dlsym(dlopen(library.dli_fname, RTLD_NOW), name);
  return rank_of;
}

static void check_search_in_library(RankFunction* found_before_init) {
  int other = -1;
  CHECK(found_before_init(MPI_COMM_WORLD, &other) == MPI_SUCCESS && other == rank);
  CHECK(search_in_library("PMPI_Comm_rank")(MPI_COMM_WORLD, &other) == MPI_SUCCESS && other == rank);
}

int main(int argc, char** argv) {
  /* On one host this is the launcher's rank, and it belongs to the process. */
  const char* local = getenv(getenv("MPI_LOCALRANKID") ? "MPI_LOCALRANKID" : "OMPI_COMM_WORLD_LOCAL_RANK");
  RankFunction* found_before_init = search_in_library("MPI_Comm_rank");
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  check_ranks();
  check_attributes();
  check_errors();
  check_session();
  check_search_in_library(found_before_init);
  MPI_Finalize();
  printf("%s %d %s\n", local, rank, deletions);
  return 0;
}
