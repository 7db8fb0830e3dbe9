# A function is wrapped if it takes a communicator by value, or a callback that gets one. These rows name the few
# whose wrapper does more than pass the stand-in on (see wrappers.cpp), and those that must get the real world.
set(rankfit_renumber_actions
  "MPI_Init|MPI_Init_thread"                     start
  "MPI_Finalize"                                 finish
  "MPI_Session_init"                             start_session
  "MPI_Group_from_session_pset"                  get_process_set
  "MPI_Comm_set_errhandler|MPI_Errhandler_set"   set_error_handler
  "MPI_Comm_get_attr|MPI_Attr_get"               get_attribute
  "MPI_Comm_c2f|MPI_Comm_toint|MPI_Abort"        none)

# Writes a line for each function of a header, sorted by name: RANKFIT_CALL(name, action, (parameters), (arguments),
# (arguments as they came)) if it is wrapped, and else RANKFIT_DECLARED(name).
function(rankfit_write_renumber_calls header output)
  string(REGEX REPLACE "[][;\n]" " " header "${header}")  # these would upset a CMake list
  string(REGEX MATCHALL "[ *]P?MPIX?_[A-Z][A-Za-z0-9_]+ *\\([^()]*\\)" prototypes "${header}")
  set(names "")
  foreach(prototype IN LISTS prototypes)
    string(REGEX MATCH "(MPIX?_[A-Za-z0-9_]+) *\\((.*)\\)" prototype "${prototype}")
    set(name ${CMAKE_MATCH_1})
    string(REPLACE "," ";" declared "${CMAKE_MATCH_2}")
    # A type such as "MPI_Comm_copy_attr_function(MPI_Comm, ...)" looks like a function too.
    if(DEFINED line_of_${name} OR name MATCHES "_function(_[a-z])?$")
      continue()
    endif()
    set(action none)
    set(parameters "")
    set(arguments "")
    set(words "")
    foreach(parameter IN LISTS declared)
      if(parameter MATCHES "^ *void *$")
        break()
      endif()
      list(LENGTH arguments number)
      set(word a${number})
      list(APPEND parameters "Word ${word}")
      list(APPEND words ${word})
      if(parameter MATCHES "^ *(const +)?MPI_Comm( +[A-Za-z_0-9]+)? *$")
        list(APPEND arguments "for_library(${word})")
      elseif(parameter MATCHES "MPIX?_(Comm_(copy|delete)_attr|Copy|Delete)_function|MPIX_Comm_errhandler_function_x")
        list(APPEND arguments "hiding_stand_in(${word}, Passing::by_value)")
      elseif(parameter MATCHES "MPIX?_(Comm_errhandler|Handler)_function")
        list(APPEND arguments "hiding_stand_in(${word}, Passing::by_pointer)")
      else()
        list(APPEND arguments ${word})
        continue()
      endif()
      set(action forward)
    endforeach()
    set(rows ${rankfit_renumber_actions})
    while(rows)
      list(POP_FRONT rows pattern special)
      if(name MATCHES "^(${pattern})$")
        set(action ${special})
      endif()
    endwhile()
    list(JOIN parameters ", " parameters)
    list(JOIN arguments ", " arguments)
    list(JOIN words ", " words)
    list(APPEND names ${name})
    set(line_of_${name} "RANKFIT_CALL(${name}, ${action}, (${parameters}), (${arguments}), (${words}))")
    if(action STREQUAL none)
      set(line_of_${name} "RANKFIT_DECLARED(${name})")
    endif()
  endforeach()
  list(SORT names)
  set(text "")
  foreach(name IN LISTS names)
    string(APPEND text "${line_of_${name}}\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "${text}" @ONLY)
endfunction()
