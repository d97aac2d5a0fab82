/* Part of mpi.h: the functions that have no large-count form. */

/* Starting, ending and asking */
WEFT_MPI_CALL(MPI_Init, (int* argc, char*** argv));
WEFT_MPI_CALL(MPI_Init_thread, (int* argc, char*** argv, int required, int* provided));
WEFT_MPI_CALL(MPI_Finalize, (void));
WEFT_MPI_CALL(MPI_Initialized, (int* flag));
WEFT_MPI_CALL(MPI_Finalized, (int* flag));
WEFT_MPI_CALL(MPI_Is_thread_main, (int* flag));
WEFT_MPI_CALL(MPI_Query_thread, (int* provided));
WEFT_MPI_CALL(MPI_Abort, (MPI_Comm comm, int errorcode));
WEFT_MPI_CALL(MPI_Get_version, (int* version, int* subversion));
WEFT_MPI_CALL(MPI_Get_library_version, (char* version, int* resultlen));
WEFT_MPI_CALL(MPI_Get_processor_name, (char* name, int* resultlen));
WEFT_MPI_CALL(MPI_Get_hw_resource_info, (MPI_Info * hw_info));
WEFT_MPI_CALL(MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void* baseptr));
WEFT_MPI_CALL(MPI_Free_mem, (void* base));
WEFT_MPI_CALL(MPI_Pcontrol, (int level, ...));
WEFT_MPI_RETURNS(double, MPI_Wtime, (void));
WEFT_MPI_RETURNS(double, MPI_Wtick, (void));

/* Probes and send buffers */
WEFT_MPI_CALL(MPI_Probe, (int source, int tag, MPI_Comm comm, MPI_Status* status));
WEFT_MPI_CALL(MPI_Iprobe, (int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status));
WEFT_MPI_CALL(MPI_Mprobe,
              (int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status));
WEFT_MPI_CALL(MPI_Improbe, (int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
                            MPI_Status* status));
WEFT_MPI_CALL(MPI_Buffer_flush, (void));
WEFT_MPI_CALL(MPI_Buffer_iflush, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Comm_flush_buffer, (MPI_Comm comm));
WEFT_MPI_CALL(MPI_Comm_iflush_buffer, (MPI_Comm comm, MPI_Request* request));

/* Partitioned communication */
WEFT_MPI_CALL(MPI_Psend_init,
              (const void* buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest,
               int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request));
WEFT_MPI_CALL(MPI_Precv_init,
              (void* buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source,
               int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request));
WEFT_MPI_CALL(MPI_Pready, (int partition, MPI_Request request));
WEFT_MPI_CALL(MPI_Pready_range, (int partition_low, int partition_high, MPI_Request request));
WEFT_MPI_CALL(MPI_Pready_list, (int length, const int array_of_partitions[], MPI_Request request));
WEFT_MPI_CALL(MPI_Parrived, (MPI_Request request, int partition, int* flag));

/* Sessions */
WEFT_MPI_CALL(MPI_Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session));
WEFT_MPI_CALL(MPI_Session_finalize, (MPI_Session * session));
WEFT_MPI_CALL(MPI_Session_get_info, (MPI_Session session, MPI_Info* info_used));
WEFT_MPI_CALL(MPI_Session_get_num_psets, (MPI_Session session, MPI_Info info, int* npset_names));
WEFT_MPI_CALL(MPI_Session_get_nth_pset,
              (MPI_Session session, MPI_Info info, int n, int* pset_len, char* pset_name));
WEFT_MPI_CALL(MPI_Session_get_pset_info,
              (MPI_Session session, const char* pset_name, MPI_Info* info));
WEFT_MPI_CALL(MPI_Group_from_session_pset,
              (MPI_Session session, const char* pset_name, MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Session_flush_buffer, (MPI_Session session));
WEFT_MPI_CALL(MPI_Session_iflush_buffer, (MPI_Session session, MPI_Request* request));
WEFT_MPI_CALL(MPI_Session_create_errhandler,
              (MPI_Session_errhandler_function * session_errhandler_fn,
               MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Session_set_errhandler, (MPI_Session session, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_Session_get_errhandler, (MPI_Session session, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Session_call_errhandler, (MPI_Session session, int errorcode));

/* Requests */
WEFT_MPI_CALL(MPI_Start, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Cancel, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Request_free, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Startall, (int count, MPI_Request array_of_requests[]));
WEFT_MPI_CALL(MPI_Wait, (MPI_Request * request, MPI_Status* status));
WEFT_MPI_CALL(MPI_Waitall,
              (int count, MPI_Request array_of_requests[], MPI_Status* array_of_statuses));
WEFT_MPI_CALL(MPI_Waitany,
              (int count, MPI_Request array_of_requests[], int* index, MPI_Status* status));
WEFT_MPI_CALL(MPI_Waitsome, (int incount, MPI_Request array_of_requests[], int* outcount,
                             int array_of_indices[], MPI_Status* array_of_statuses));
WEFT_MPI_CALL(MPI_Testsome, (int incount, MPI_Request array_of_requests[], int* outcount,
                             int array_of_indices[], MPI_Status* array_of_statuses));
WEFT_MPI_CALL(MPI_Test, (MPI_Request * request, int* flag, MPI_Status* status));
WEFT_MPI_CALL(MPI_Testall, (int count, MPI_Request array_of_requests[], int* flag,
                            MPI_Status* array_of_statuses));
WEFT_MPI_CALL(MPI_Testany, (int count, MPI_Request array_of_requests[], int* index, int* flag,
                            MPI_Status* status));
WEFT_MPI_CALL(MPI_Request_get_status, (MPI_Request request, int* flag, MPI_Status* status));
WEFT_MPI_CALL(MPI_Request_get_status_all, (int count, const MPI_Request array_of_requests[],
                                           int* flag, MPI_Status* array_of_statuses));
WEFT_MPI_CALL(MPI_Request_get_status_any, (int count, const MPI_Request array_of_requests[],
                                           int* index, int* flag, MPI_Status* status));
WEFT_MPI_CALL(MPI_Request_get_status_some,
              (int incount, const MPI_Request array_of_requests[], int* outcount,
               int array_of_indices[], MPI_Status* array_of_statuses));
WEFT_MPI_CALL(MPI_Grequest_start,
              (MPI_Grequest_query_function * query_fn, MPI_Grequest_free_function* free_fn,
               MPI_Grequest_cancel_function* cancel_fn, void* extra_state, MPI_Request* request));
WEFT_MPI_CALL(MPI_Grequest_complete, (MPI_Request request));

/* Statuses */
WEFT_MPI_CALL(MPI_Test_cancelled, (const MPI_Status* status, int* flag));
WEFT_MPI_CALL(MPI_Status_get_source, (const MPI_Status* status, int* source));
WEFT_MPI_CALL(MPI_Status_get_tag, (const MPI_Status* status, int* tag));
WEFT_MPI_CALL(MPI_Status_get_error, (const MPI_Status* status, int* error));
WEFT_MPI_CALL(MPI_Status_set_source, (MPI_Status * status, int source));
WEFT_MPI_CALL(MPI_Status_set_tag, (MPI_Status * status, int tag));
WEFT_MPI_CALL(MPI_Status_set_error, (MPI_Status * status, int error));
WEFT_MPI_CALL(MPI_Status_set_cancelled, (MPI_Status * status, int flag));
WEFT_MPI_CALL(MPI_Status_set_elements_x,
              (MPI_Status * status, MPI_Datatype datatype, MPI_Count count));
WEFT_MPI_CALL(MPI_Get_elements_x,
              (const MPI_Status* status, MPI_Datatype datatype, MPI_Count* count));

/* Datatypes and operators */
WEFT_MPI_CALL(MPI_Type_commit, (MPI_Datatype * datatype));
WEFT_MPI_CALL(MPI_Type_free, (MPI_Datatype * datatype));
WEFT_MPI_CALL(MPI_Type_dup, (MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_CALL(MPI_Type_size_x, (MPI_Datatype datatype, MPI_Count* size));
WEFT_MPI_CALL(MPI_Type_get_extent_x, (MPI_Datatype datatype, MPI_Count* lb, MPI_Count* extent));
WEFT_MPI_CALL(MPI_Type_get_true_extent_x,
              (MPI_Datatype datatype, MPI_Count* true_lb, MPI_Count* true_extent));
WEFT_MPI_CALL(MPI_Type_get_envelope, (MPI_Datatype datatype, int* num_integers, int* num_addresses,
                                      int* num_datatypes, int* combiner));
WEFT_MPI_CALL(MPI_Type_get_envelope_c,
              (MPI_Datatype datatype, MPI_Count* num_integers, MPI_Count* num_addresses,
               MPI_Count* num_large_counts, MPI_Count* num_datatypes, int* combiner));
WEFT_MPI_CALL(MPI_Type_get_contents,
              (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
               int array_of_integers[], MPI_Aint array_of_addresses[],
               MPI_Datatype array_of_datatypes[]));
WEFT_MPI_CALL(MPI_Type_get_contents_c,
              (MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
               MPI_Count max_large_counts, MPI_Count max_datatypes, int array_of_integers[],
               MPI_Aint array_of_addresses[], MPI_Count array_of_large_counts[],
               MPI_Datatype array_of_datatypes[]));
WEFT_MPI_CALL(MPI_Type_get_value_index,
              (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype* pair_type));
WEFT_MPI_CALL(MPI_Type_match_size, (int typeclass, int size, MPI_Datatype* datatype));
WEFT_MPI_CALL(MPI_Type_create_f90_integer, (int r, MPI_Datatype* newtype));
WEFT_MPI_CALL(MPI_Type_create_f90_real, (int p, int r, MPI_Datatype* newtype));
WEFT_MPI_CALL(MPI_Type_create_f90_complex, (int p, int r, MPI_Datatype* newtype));
WEFT_MPI_CALL(MPI_Get_address, (const void* location, MPI_Aint* address));
WEFT_MPI_RETURNS(MPI_Aint, MPI_Aint_add, (MPI_Aint base, MPI_Aint disp));
WEFT_MPI_RETURNS(MPI_Aint, MPI_Aint_diff, (MPI_Aint addr1, MPI_Aint addr2));
WEFT_MPI_CALL(MPI_Op_create, (MPI_User_function * user_fn, int commute, MPI_Op* op));
WEFT_MPI_CALL(MPI_Op_create_c, (MPI_User_function_c * user_fn, int commute, MPI_Op* op));
WEFT_MPI_CALL(MPI_Op_commutative, (MPI_Op op, int* commute));
WEFT_MPI_CALL(MPI_Op_free, (MPI_Op * op));

/* Barriers */
WEFT_MPI_CALL(MPI_Barrier, (MPI_Comm comm));
WEFT_MPI_CALL(MPI_Ibarrier, (MPI_Comm comm, MPI_Request* request));
WEFT_MPI_CALL(MPI_Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request* request));

/* Groups */
WEFT_MPI_CALL(MPI_Group_size, (MPI_Group group, int* size));
WEFT_MPI_CALL(MPI_Group_rank, (MPI_Group group, int* rank));
WEFT_MPI_CALL(MPI_Group_translate_ranks,
              (MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[]));
WEFT_MPI_CALL(MPI_Group_compare, (MPI_Group group1, MPI_Group group2, int* result));
WEFT_MPI_CALL(MPI_Group_union, (MPI_Group group1, MPI_Group group2, MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_intersection, (MPI_Group group1, MPI_Group group2, MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_difference, (MPI_Group group1, MPI_Group group2, MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group* newgroup));
WEFT_MPI_CALL(MPI_Group_free, (MPI_Group * group));

/* Communicators */
WEFT_MPI_CALL(MPI_Comm_size, (MPI_Comm comm, int* size));
WEFT_MPI_CALL(MPI_Comm_remote_size, (MPI_Comm comm, int* size));
WEFT_MPI_CALL(MPI_Comm_rank, (MPI_Comm comm, int* rank));
WEFT_MPI_CALL(MPI_Comm_group, (MPI_Comm comm, MPI_Group* group));
WEFT_MPI_CALL(MPI_Comm_remote_group, (MPI_Comm comm, MPI_Group* group));
WEFT_MPI_CALL(MPI_Comm_test_inter, (MPI_Comm comm, int* flag));
WEFT_MPI_CALL(MPI_Comm_compare, (MPI_Comm comm1, MPI_Comm comm2, int* result));
WEFT_MPI_CALL(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_idup, (MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request));
WEFT_MPI_CALL(MPI_Comm_idup_with_info,
              (MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm, MPI_Request* request));
WEFT_MPI_CALL(MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_create_from_group, (MPI_Group group, const char* stringtag, MPI_Info info,
                                           MPI_Errhandler errhandler, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_split_type,
              (MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Intercomm_create, (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
                                     int remote_leader, int tag, MPI_Comm* newintercomm));
WEFT_MPI_CALL(MPI_Intercomm_create_from_groups,
              (MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader,
               const char* stringtag, MPI_Info info, MPI_Errhandler errhandler,
               MPI_Comm* newintercomm));
WEFT_MPI_CALL(MPI_Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm* newintracomm));
WEFT_MPI_CALL(MPI_Comm_free, (MPI_Comm * comm));
WEFT_MPI_CALL(MPI_Comm_disconnect, (MPI_Comm * comm));
WEFT_MPI_CALL(MPI_Comm_get_parent, (MPI_Comm * parent));
WEFT_MPI_CALL(MPI_Comm_set_info, (MPI_Comm comm, MPI_Info info));
WEFT_MPI_CALL(MPI_Comm_get_info, (MPI_Comm comm, MPI_Info* info_used));

/* Attributes and names */
WEFT_MPI_CALL(MPI_Comm_create_keyval, (MPI_Comm_copy_attr_function * comm_copy_attr_fn,
                                       MPI_Comm_delete_attr_function* comm_delete_attr_fn,
                                       int* comm_keyval, void* extra_state));
WEFT_MPI_CALL(MPI_Comm_free_keyval, (int* comm_keyval));
WEFT_MPI_CALL(MPI_Comm_set_attr, (MPI_Comm comm, int comm_keyval, void* attribute_val));
WEFT_MPI_CALL(MPI_Comm_get_attr, (MPI_Comm comm, int comm_keyval, void* attribute_val, int* flag));
WEFT_MPI_CALL(MPI_Comm_delete_attr, (MPI_Comm comm, int comm_keyval));
WEFT_MPI_CALL(MPI_Comm_set_name, (MPI_Comm comm, const char* comm_name));
WEFT_MPI_CALL(MPI_Comm_get_name, (MPI_Comm comm, char* comm_name, int* resultlen));
WEFT_MPI_CALL(MPI_Type_create_keyval, (MPI_Type_copy_attr_function * type_copy_attr_fn,
                                       MPI_Type_delete_attr_function* type_delete_attr_fn,
                                       int* type_keyval, void* extra_state));
WEFT_MPI_CALL(MPI_Type_free_keyval, (int* type_keyval));
WEFT_MPI_CALL(MPI_Type_set_attr, (MPI_Datatype datatype, int type_keyval, void* attribute_val));
WEFT_MPI_CALL(MPI_Type_get_attr,
              (MPI_Datatype datatype, int type_keyval, void* attribute_val, int* flag));
WEFT_MPI_CALL(MPI_Type_delete_attr, (MPI_Datatype datatype, int type_keyval));
WEFT_MPI_CALL(MPI_Type_set_name, (MPI_Datatype datatype, const char* type_name));
WEFT_MPI_CALL(MPI_Type_get_name, (MPI_Datatype datatype, char* type_name, int* resultlen));

/* Topologies */
WEFT_MPI_CALL(MPI_Topo_test, (MPI_Comm comm, int* status));
WEFT_MPI_CALL(MPI_Dims_create, (int nnodes, int ndims, int dims[]));
WEFT_MPI_CALL(MPI_Cart_create, (MPI_Comm comm_old, int ndims, const int dims[], const int periods[],
                                int reorder, MPI_Comm* comm_cart));
WEFT_MPI_CALL(MPI_Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Cart_map,
              (MPI_Comm comm, int ndims, const int dims[], const int periods[], int* newrank));
WEFT_MPI_CALL(MPI_Cartdim_get, (MPI_Comm comm, int* ndims));
WEFT_MPI_CALL(MPI_Cart_get, (MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]));
WEFT_MPI_CALL(MPI_Cart_rank, (MPI_Comm comm, const int coords[], int* rank));
WEFT_MPI_CALL(MPI_Cart_coords, (MPI_Comm comm, int rank, int maxdims, int coords[]));
WEFT_MPI_CALL(MPI_Cart_shift,
              (MPI_Comm comm, int direction, int disp, int* rank_source, int* rank_dest));
WEFT_MPI_CALL(MPI_Graph_create, (MPI_Comm comm_old, int nnodes, const int index[],
                                 const int edges[], int reorder, MPI_Comm* comm_graph));
WEFT_MPI_CALL(MPI_Graph_map,
              (MPI_Comm comm, int nnodes, const int index[], const int edges[], int* newrank));
WEFT_MPI_CALL(MPI_Graphdims_get, (MPI_Comm comm, int* nnodes, int* nedges));
WEFT_MPI_CALL(MPI_Graph_get, (MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]));
WEFT_MPI_CALL(MPI_Graph_neighbors_count, (MPI_Comm comm, int rank, int* nneighbors));
WEFT_MPI_CALL(MPI_Graph_neighbors, (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]));
WEFT_MPI_CALL(MPI_Dist_graph_create,
              (MPI_Comm comm_old, int n, const int sources[], const int degrees[],
               const int destinations[], const int* weights, MPI_Info info, int reorder,
               MPI_Comm* comm_dist_graph));
WEFT_MPI_CALL(MPI_Dist_graph_create_adjacent,
              (MPI_Comm comm_old, int indegree, const int sources[], const int* sourceweights,
               int outdegree, const int destinations[], const int* destweights, MPI_Info info,
               int reorder, MPI_Comm* comm_dist_graph));
WEFT_MPI_CALL(MPI_Dist_graph_neighbors_count,
              (MPI_Comm comm, int* indegree, int* outdegree, int* weighted));
WEFT_MPI_CALL(MPI_Dist_graph_neighbors,
              (MPI_Comm comm, int maxindegree, int sources[], int* sourceweights, int maxoutdegree,
               int destinations[], int* destweights));

/* One-sided communication */
WEFT_MPI_CALL(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win* win));
WEFT_MPI_CALL(MPI_Win_attach, (MPI_Win win, void* base, MPI_Aint size));
WEFT_MPI_CALL(MPI_Win_detach, (MPI_Win win, const void* base));
WEFT_MPI_CALL(MPI_Win_free, (MPI_Win * win));
WEFT_MPI_CALL(MPI_Win_get_group, (MPI_Win win, MPI_Group* group));
WEFT_MPI_CALL(MPI_Win_set_info, (MPI_Win win, MPI_Info info));
WEFT_MPI_CALL(MPI_Win_get_info, (MPI_Win win, MPI_Info* info_used));
WEFT_MPI_CALL(MPI_Fetch_and_op, (const void* origin_addr, void* result_addr, MPI_Datatype datatype,
                                 int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win));
WEFT_MPI_CALL(MPI_Compare_and_swap,
              (const void* origin_addr, const void* compare_addr, void* result_addr,
               MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_fence, (int assert, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_lock_all, (int assert, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_start, (MPI_Group group, int assert, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_post, (MPI_Group group, int assert, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_complete, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_wait, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_unlock_all, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush_all, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush_local_all, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_sync, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_test, (MPI_Win win, int* flag));
WEFT_MPI_CALL(MPI_Win_lock, (int lock_type, int rank, int assert, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_unlock, (int rank, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush, (int rank, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush_local, (int rank, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_create_keyval, (MPI_Win_copy_attr_function * win_copy_attr_fn,
                                      MPI_Win_delete_attr_function* win_delete_attr_fn,
                                      int* win_keyval, void* extra_state));
WEFT_MPI_CALL(MPI_Win_free_keyval, (int* win_keyval));
WEFT_MPI_CALL(MPI_Win_set_attr, (MPI_Win win, int win_keyval, void* attribute_val));
WEFT_MPI_CALL(MPI_Win_get_attr, (MPI_Win win, int win_keyval, void* attribute_val, int* flag));
WEFT_MPI_CALL(MPI_Win_delete_attr, (MPI_Win win, int win_keyval));
WEFT_MPI_CALL(MPI_Win_set_name, (MPI_Win win, const char* win_name));
WEFT_MPI_CALL(MPI_Win_get_name, (MPI_Win win, char* win_name, int* resultlen));
WEFT_MPI_CALL(MPI_Win_create_errhandler,
              (MPI_Win_errhandler_function * win_errhandler_fn, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Win_set_errhandler, (MPI_Win win, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_Win_get_errhandler, (MPI_Win win, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Win_call_errhandler, (MPI_Win win, int errorcode));

/* Errors */
WEFT_MPI_CALL(MPI_Comm_create_errhandler,
              (MPI_Comm_errhandler_function * comm_errhandler_fn, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Comm_call_errhandler, (MPI_Comm comm, int errorcode));
WEFT_MPI_CALL(MPI_Errhandler_free, (MPI_Errhandler * errhandler));
WEFT_MPI_CALL(MPI_Error_class, (int errorcode, int* errorclass));
WEFT_MPI_CALL(MPI_Error_string, (int errorcode, char* string, int* resultlen));
WEFT_MPI_CALL(MPI_Add_error_class, (int* errorclass));
WEFT_MPI_CALL(MPI_Add_error_code, (int errorclass, int* errorcode));
WEFT_MPI_CALL(MPI_Add_error_string, (int errorcode, const char* string));
WEFT_MPI_CALL(MPI_Remove_error_class, (int errorclass));
WEFT_MPI_CALL(MPI_Remove_error_code, (int errorcode));
WEFT_MPI_CALL(MPI_Remove_error_string, (int errorcode));

/* Info objects */
WEFT_MPI_CALL(MPI_Info_create, (MPI_Info * info));
WEFT_MPI_CALL(MPI_Info_free, (MPI_Info * info));
WEFT_MPI_CALL(MPI_Info_create_env, (int argc, char* argv[], MPI_Info* info));
WEFT_MPI_CALL(MPI_Info_dup, (MPI_Info info, MPI_Info* newinfo));
WEFT_MPI_CALL(MPI_Info_set, (MPI_Info info, const char* key, const char* value));
WEFT_MPI_CALL(MPI_Info_delete, (MPI_Info info, const char* key));
WEFT_MPI_CALL(MPI_Info_get, (MPI_Info info, const char* key, int valuelen, char* value, int* flag));
WEFT_MPI_CALL(MPI_Info_get_string,
              (MPI_Info info, const char* key, int* buflen, char* value, int* flag));
WEFT_MPI_CALL(MPI_Info_get_valuelen, (MPI_Info info, const char* key, int* valuelen, int* flag));
WEFT_MPI_CALL(MPI_Info_get_nkeys, (MPI_Info info, int* nkeys));
WEFT_MPI_CALL(MPI_Info_get_nthkey, (MPI_Info info, int n, char* key));

/* The binary interface, and handles as integers */
WEFT_MPI_CALL(MPI_Abi_get_version, (int* abi_major, int* abi_minor));
WEFT_MPI_CALL(MPI_Abi_get_info, (MPI_Info * info));
WEFT_MPI_CALL(MPI_Abi_get_fortran_info, (MPI_Info * info));
WEFT_MPI_CALL(MPI_Abi_set_fortran_info, (MPI_Info info));
WEFT_MPI_CALL(MPI_Abi_get_fortran_booleans,
              (int logical_size, void* logical_true, void* logical_false, int* is_set));
WEFT_MPI_CALL(MPI_Abi_set_fortran_booleans,
              (int logical_size, void* logical_true, void* logical_false));
WEFT_MPI_RETURNS(int, MPI_Comm_toint, (MPI_Comm handle));
WEFT_MPI_RETURNS(MPI_Comm, MPI_Comm_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Errhandler_toint, (MPI_Errhandler handle));
WEFT_MPI_RETURNS(MPI_Errhandler, MPI_Errhandler_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_File_toint, (MPI_File handle));
WEFT_MPI_RETURNS(MPI_File, MPI_File_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Group_toint, (MPI_Group handle));
WEFT_MPI_RETURNS(MPI_Group, MPI_Group_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Info_toint, (MPI_Info handle));
WEFT_MPI_RETURNS(MPI_Info, MPI_Info_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Message_toint, (MPI_Message handle));
WEFT_MPI_RETURNS(MPI_Message, MPI_Message_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Op_toint, (MPI_Op handle));
WEFT_MPI_RETURNS(MPI_Op, MPI_Op_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Request_toint, (MPI_Request handle));
WEFT_MPI_RETURNS(MPI_Request, MPI_Request_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Session_toint, (MPI_Session handle));
WEFT_MPI_RETURNS(MPI_Session, MPI_Session_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Type_toint, (MPI_Datatype handle));
WEFT_MPI_RETURNS(MPI_Datatype, MPI_Type_fromint, (int handle));
WEFT_MPI_RETURNS(int, MPI_Win_toint, (MPI_Win handle));
WEFT_MPI_RETURNS(MPI_Win, MPI_Win_fromint, (int handle));

/* To and from Fortran, which the standard interface leaves out */
#ifndef WEFT_STANDARD_ABI
WEFT_MPI_RETURNS(MPI_Fint, MPI_Comm_c2f, (MPI_Comm handle));
WEFT_MPI_RETURNS(MPI_Comm, MPI_Comm_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Errhandler_c2f, (MPI_Errhandler handle));
WEFT_MPI_RETURNS(MPI_Errhandler, MPI_Errhandler_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_File_c2f, (MPI_File handle));
WEFT_MPI_RETURNS(MPI_File, MPI_File_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Group_c2f, (MPI_Group handle));
WEFT_MPI_RETURNS(MPI_Group, MPI_Group_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Info_c2f, (MPI_Info handle));
WEFT_MPI_RETURNS(MPI_Info, MPI_Info_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Message_c2f, (MPI_Message handle));
WEFT_MPI_RETURNS(MPI_Message, MPI_Message_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Op_c2f, (MPI_Op handle));
WEFT_MPI_RETURNS(MPI_Op, MPI_Op_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Request_c2f, (MPI_Request handle));
WEFT_MPI_RETURNS(MPI_Request, MPI_Request_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Session_c2f, (MPI_Session handle));
WEFT_MPI_RETURNS(MPI_Session, MPI_Session_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Type_c2f, (MPI_Datatype handle));
WEFT_MPI_RETURNS(MPI_Datatype, MPI_Type_f2c, (MPI_Fint handle));
WEFT_MPI_RETURNS(MPI_Fint, MPI_Win_c2f, (MPI_Win handle));
WEFT_MPI_RETURNS(MPI_Win, MPI_Win_f2c, (MPI_Fint handle));
WEFT_MPI_CALL(MPI_Status_c2f, (const MPI_Status* c_status, MPI_Fint* f_status));
WEFT_MPI_CALL(MPI_Status_f2c, (const MPI_Fint* f_status, MPI_Status* c_status));
WEFT_MPI_CALL(MPI_Status_c2f08, (const MPI_Status* c_status, MPI_F08_status* f08_status));
WEFT_MPI_CALL(MPI_Status_f082c, (const MPI_F08_status* f08_status, MPI_Status* c_status));
WEFT_MPI_CALL(MPI_Status_f2f08, (const MPI_Fint* f_status, MPI_F08_status* f08_status));
WEFT_MPI_CALL(MPI_Status_f082f, (const MPI_F08_status* f08_status, MPI_Fint* f_status));
#endif

/* The names of MPI-1 */
WEFT_MPI_CALL(MPI_Keyval_create, (MPI_Copy_function * copy_fn, MPI_Delete_function* delete_fn,
                                  int* keyval, void* extra_state));
WEFT_MPI_CALL(MPI_Keyval_free, (int* keyval));
WEFT_MPI_CALL(MPI_Attr_put, (MPI_Comm comm, int keyval, void* attribute_val));
WEFT_MPI_CALL(MPI_Attr_get, (MPI_Comm comm, int keyval, void* attribute_val, int* flag));
WEFT_MPI_CALL(MPI_Attr_delete, (MPI_Comm comm, int keyval));
WEFT_MPI_CALL(MPI_Errhandler_create,
              (MPI_Handler_function * comm_errhandler_fn, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Errhandler_set, (MPI_Comm comm, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_Errhandler_get, (MPI_Comm comm, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_Address, (void* location, MPI_Aint* address));
WEFT_MPI_CALL(MPI_Type_extent, (MPI_Datatype datatype, MPI_Aint* extent));
WEFT_MPI_CALL(MPI_Type_lb, (MPI_Datatype datatype, MPI_Aint* displacement));
WEFT_MPI_CALL(MPI_Type_ub, (MPI_Datatype datatype, MPI_Aint* displacement));
WEFT_MPI_CALL(MPI_Type_hvector, (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                                 MPI_Datatype* newtype));
WEFT_MPI_CALL(MPI_Type_hindexed,
              (int count, int array_of_blocklengths[], MPI_Aint array_of_displacements[],
               MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_CALL(MPI_Type_struct,
              (int count, int array_of_blocklengths[], MPI_Aint array_of_displacements[],
               MPI_Datatype array_of_types[], MPI_Datatype* newtype));

/* Files */
WEFT_MPI_CALL(MPI_File_open,
              (MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh));
WEFT_MPI_CALL(MPI_File_close, (MPI_File * fh));
WEFT_MPI_CALL(MPI_File_delete, (const char* filename, MPI_Info info));
WEFT_MPI_CALL(MPI_File_set_size, (MPI_File fh, MPI_Offset size));
WEFT_MPI_CALL(MPI_File_preallocate, (MPI_File fh, MPI_Offset size));
WEFT_MPI_CALL(MPI_File_get_size, (MPI_File fh, MPI_Offset* size));
WEFT_MPI_CALL(MPI_File_get_group, (MPI_File fh, MPI_Group* group));
WEFT_MPI_CALL(MPI_File_get_amode, (MPI_File fh, int* amode));
WEFT_MPI_CALL(MPI_File_set_info, (MPI_File fh, MPI_Info info));
WEFT_MPI_CALL(MPI_File_get_info, (MPI_File fh, MPI_Info* info_used));
WEFT_MPI_CALL(MPI_File_set_view, (MPI_File fh, MPI_Offset disp, MPI_Datatype etype,
                                  MPI_Datatype filetype, const char* datarep, MPI_Info info));
WEFT_MPI_CALL(MPI_File_get_view, (MPI_File fh, MPI_Offset* disp, MPI_Datatype* etype,
                                  MPI_Datatype* filetype, char* datarep));
WEFT_MPI_CALL(MPI_File_seek, (MPI_File fh, MPI_Offset offset, int whence));
WEFT_MPI_CALL(MPI_File_seek_shared, (MPI_File fh, MPI_Offset offset, int whence));
WEFT_MPI_CALL(MPI_File_get_position, (MPI_File fh, MPI_Offset* offset));
WEFT_MPI_CALL(MPI_File_get_position_shared, (MPI_File fh, MPI_Offset* offset));
WEFT_MPI_CALL(MPI_File_get_byte_offset, (MPI_File fh, MPI_Offset offset, MPI_Offset* disp));
WEFT_MPI_CALL(MPI_File_read_all_end, (MPI_File fh, void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_read_at_all_end, (MPI_File fh, void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_read_ordered_end, (MPI_File fh, void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_write_all_end, (MPI_File fh, const void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_write_at_all_end, (MPI_File fh, const void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_write_ordered_end, (MPI_File fh, const void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_set_atomicity, (MPI_File fh, int flag));
WEFT_MPI_CALL(MPI_File_get_atomicity, (MPI_File fh, int* flag));
WEFT_MPI_CALL(MPI_File_sync, (MPI_File fh));
WEFT_MPI_CALL(MPI_File_create_errhandler,
              (MPI_File_errhandler_function * file_errhandler_fn, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_File_set_errhandler, (MPI_File file, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_File_get_errhandler, (MPI_File file, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_File_call_errhandler, (MPI_File fh, int errorcode));
WEFT_MPI_CALL(MPI_Register_datarep,
              (const char* datarep, MPI_Datarep_conversion_function* read_conversion_fn,
               MPI_Datarep_conversion_function* write_conversion_fn,
               MPI_Datarep_extent_function* dtype_file_extent_fn, void* extra_state));
WEFT_MPI_CALL(MPI_Register_datarep_c,
              (const char* datarep, MPI_Datarep_conversion_function_c* read_conversion_fn,
               MPI_Datarep_conversion_function_c* write_conversion_fn,
               MPI_Datarep_extent_function* dtype_file_extent_fn, void* extra_state));
