# The one table of wrapped calls. A row is a pattern for the name, without "MPI_" and the large-count
# suffix "_c", and what the wrapper does (see mpi/wrappers.cpp). The first row that matches counts. Every other
# function in the MPI library's header is timed, which also keeps its inner MPI calls from being counted.
set(rankfit_call_table
  "Init|Init_thread"                             Starts<on_init>
  "Session_init"                                 Starts<on_session_init>
  "Finalize"                                     Finishes<on_finalize>
  "Session_finalize"                             Finishes<on_session_finalize>
  "Abort"                                        Before<on_abort>
  "Pcontrol"                                     Before<on_pcontrol>
  "Type_free"                                    Before<on_type_free>
  "Request_free"                                 Before<on_request_free>

  "Send|[BSR]send"                               Ahead<before_transfer,After<on_send>>
  "I[bsr]?send"                                  Posts<After<on_send>>
  "Sendrecv"                                     Ahead<before_sendrecv,After<on_sendrecv>>
  "Isendrecv"                                    After<on_sendrecv>
  "Sendrecv_replace"                             Ahead<before_sendrecv_replace,After<on_sendrecv_replace>>
  "Isendrecv_replace"                            After<on_sendrecv_replace>
  "Recv"                                         Ahead<before_transfer,Receives<on_receive>>
  "Irecv"                                        Posts<Receives<on_receive>>
  "Probe|Iprobe"                                 Polls<Ahead<before_probe>>
  "Mprobe"                                       Ahead<before_probe,Receives<on_matched_probe>>
  "Improbe"                                      Polls<Ahead<before_probe,Receives<on_matched_poll>>>
  "Mrecv|Request_get_status|Parrived"            Polls<>
  "Cancel"                                       Ahead<before_cancel>
  "Wait"                                         Completes<before_wait,after_waitall>
  "Waitall"                                      Completes<before_waitall,after_waitall>
  "Waitany"                                      Completes<before_waitall,after_waitany>
  "Waitsome"                                     Completes<before_waitall,after_waitsome>
  "Test"                                         Polls<Completes<before_wait,after_test>>
  "Testall"                                      Polls<Completes<before_waitall,after_testall>>
  "Testany"                                      Polls<Completes<before_waitall,after_waitany>>
  "Testsome"                                     Polls<Completes<before_waitall,after_waitsome>>
  "Recv_init"                                    Posts<Plans<plan_receive>>
  "Precv_init"                                   Plans<plan_partitioned_receive>
  "Send_init|[BSR]send_init"                     Posts<Plans<plan_send>>
  "Psend_init"                                   Plans<plan_partitioned_send>
  "Start"                                        Ahead<before_start,After<on_start>>
  "Startall"                                     Ahead<before_startall,After<on_startall>>
  "Comm_free"                                    Ahead<before_comm_free>

  "Put|Rput"                                     After<on_put>
  "Accumulate|Raccumulate"                       After<on_accumulate>
  "Get|Rget"                                     After<on_get>
  "Get_accumulate|Rget_accumulate"               After<on_get_accumulate>
  "Fetch_and_op"                                 After<on_fetch_and_op>
  "Compare_and_swap"                             After<on_compare_and_swap>

  "Cart_create"                                  After<on_cart_create>
  "Graph_create"                                 After<on_graph_create>
  "Dist_graph_create"                            After<on_dist_graph_create>
  "Dist_graph_create_adjacent"                   After<on_dist_graph_create_adjacent>

  "File_open"                                    FileCall<after_file_open>
  "File_close"                                   Ahead<before_file_close,FileCall<after_file_close>>
  "File_sync"                                    FileCall<after_file_sync>
  "File_i?read_at(_all(_begin)?)?"               FileCall<after_file_read_at>
  "File_i?write_at(_all(_begin)?)?"              FileCall<after_file_write_at>
  "File_i?read(_all|_shared|_ordered)?(_begin)?"   FileCall<after_file_read>
  "File_i?write(_all|_shared|_ordered)?(_begin)?"  FileCall<after_file_write>
  "File_delete"                                  FileCall<after_file_delete>
  "Comm_(spawn|spawn_multiple|connect|accept|join)"  After<on_other_world>

  # Local queries and bookkeeping take less time than timing them would, and are left alone.
  "(T|Type|Group|Info|Status|Op|Errhandler|Keyval|Attr|Add|Remove|Error|Query|Session|Abi|Grequest|Delete|GPU)_.*"  none
  "Get_.*|Initialized|Finalized|Is_thread_main|Address|Dims_create|Test_cancelled|Topo_test"             none
  ".*_(attr|keyval|errhandler(_x)?|name|size|rank|group|compare|inter|parent|toint)"                     none
  "Cart(dim)?_(get|coords|shift|map)|Graph(dims)?_(get|map)|.*_neighbors(_count)?"                       none
  "File_.*"                                      FileCall<after_file_call>
  ".*"                                           Timed)

# Each also stands for its non-blocking and persistent forms; its hook is on_<name in lower case>.
set(rankfit_collectives
  Barrier Bcast Reduce Allreduce Scan Exscan Reduce_scatter Reduce_scatter_block
  Gather Gatherv Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv Alltoallw
  Neighbor_allgather Neighbor_allgatherv Neighbor_alltoall Neighbor_alltoallv Neighbor_alltoallw)
foreach(collective IN LISTS rankfit_collectives)
  string(TOLOWER ${collective} lower)
  list(PREPEND rankfit_call_table
    "${collective}|I${lower}" After<on_${lower}> "${collective}_init" Plans<on_${lower}>)
endforeach()
list(PREPEND rankfit_call_table "Barrier" After<on_blocking_barrier> "Allreduce" After<on_blocking_allreduce>)
# These communicate, though their names end like those of local queries.
list(PREPEND rankfit_call_table "File_(get|set)_size" FileCall<after_file_call> "Comm_create(_from)?_group" Timed)

function(rankfit_call_action function result)
  string(REGEX REPLACE "^MPIX?_|_c$" "" name ${function})
  set(rows ${rankfit_call_table})
  while(rows)
    list(POP_FRONT rows pattern action)
    if(name MATCHES "^(${pattern})$")
      set(${result} ${action} PARENT_SCOPE)
      return()
    endif()
  endwhile()
endfunction()

# Writes RANKFIT_CALL(number, name, action, (parameters), (arguments)) for each wrapped function of a header.
function(rankfit_write_calls header output)
  string(REGEX REPLACE "[][;]" " " header "${header}")  # these would upset a CMake list
  string(REGEX MATCHALL "[ \n]int[ \n]+PMPIX?_[A-Za-z0-9_]+ *\\([^()]*\\)" prototypes "${header}")
  set(seen "")
  set(text "")
  foreach(prototype IN LISTS prototypes)
    string(REGEX MATCH "MPIX?_[A-Za-z0-9_]+" function "${prototype}")
    rankfit_call_action(${function} action)
    if(action STREQUAL "none" OR function IN_LIST seen OR function MATCHES "2(c|f|f08)$")
      continue()
    endif()
    if(prototype MATCHES "MPI_Request *\\* *[a-z_]* *\\)$" AND NOT action MATCHES "^(Posts|Ahead|Before)<")
      set(action "PostsToNoRank<${action}>")
    endif()
    set(arguments "")
    if(NOT prototype MATCHES "\\( *void *\\)")
      string(REGEX MATCHALL "[(,]" starts "${prototype}")
      list(LENGTH starts count)
      if(function STREQUAL MPI_Pcontrol)
        set(count 6)  # as many as registers hold
      endif()
      foreach(i RANGE 1 ${count})
        list(APPEND arguments a${i})
      endforeach()
    endif()
    list(TRANSFORM arguments PREPEND "Word " OUTPUT_VARIABLE parameters)
    list(JOIN arguments ", " arguments)
    list(JOIN parameters ", " parameters)
    list(LENGTH seen number)
    list(APPEND seen ${function})
    set(rest "${function}, (${action}), (${parameters}), (${arguments})")
    string(APPEND text "RANKFIT_CALL(${number}, ${rest})\n")
    # Open MPI 4 has the persistent collectives as extensions, and may meet a later version's runtime.
    if(action MATCHES "Plans<on_" AND function MATCHES "^MPI_(.*_init)$")
      string(APPEND text "RANKFIT_OLD_NAME(${number}, MPIX_${CMAKE_MATCH_1}, ${rest})\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "${text}" @ONLY)
endfunction()
