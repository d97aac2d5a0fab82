/* Part of mpi.h, which reads it twice: the functions that also have a large-count form. */

/* Declares a collective's blocking, nonblocking and persistent form. */
#define WEFT_MPI_COLLECTIVE_CALLS(name, nonblocking_name, ...)               \
  WEFT_MPI_COUNTING(name, (__VA_ARGS__));                                    \
  WEFT_MPI_COUNTING(nonblocking_name, (__VA_ARGS__, MPI_Request * request)); \
  WEFT_MPI_COUNTING(name##_init, (__VA_ARGS__, MPI_Info info, MPI_Request * request))

/* Messages */
WEFT_MPI_COUNTING(MPI_Send, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                             int tag, MPI_Comm comm));
WEFT_MPI_COUNTING(MPI_Ssend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                              int tag, MPI_Comm comm));
WEFT_MPI_COUNTING(MPI_Rsend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                              int tag, MPI_Comm comm));
WEFT_MPI_COUNTING(MPI_Bsend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                              int tag, MPI_Comm comm));
WEFT_MPI_COUNTING(MPI_Isend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                              int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Issend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                               int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Irsend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                               int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Ibsend, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest,
                               int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Send_init, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                                  int dest, int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Ssend_init, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                                   int dest, int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Rsend_init, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                                   int dest, int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Bsend_init, (const void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                                   int dest, int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Recv, (void* buf, WEFT_COUNT count, MPI_Datatype datatype, int source,
                             int tag, MPI_Comm comm, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_Irecv, (void* buf, WEFT_COUNT count, MPI_Datatype datatype, int source,
                              int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Recv_init, (void* buf, WEFT_COUNT count, MPI_Datatype datatype, int source,
                                  int tag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Mrecv, (void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                              MPI_Message* message, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_Imrecv, (void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                               MPI_Message* message, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Sendrecv,
                  (const void* sendbuf, WEFT_COUNT sendcount, MPI_Datatype sendtype, int dest,
                   int sendtag, void* recvbuf, WEFT_COUNT recvcount, MPI_Datatype recvtype,
                   int source, int recvtag, MPI_Comm comm, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_Isendrecv,
                  (const void* sendbuf, WEFT_COUNT sendcount, MPI_Datatype sendtype, int dest,
                   int sendtag, void* recvbuf, WEFT_COUNT recvcount, MPI_Datatype recvtype,
                   int source, int recvtag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Sendrecv_replace,
                  (void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest, int sendtag,
                   int source, int recvtag, MPI_Comm comm, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_Isendrecv_replace,
                  (void* buf, WEFT_COUNT count, MPI_Datatype datatype, int dest, int sendtag,
                   int source, int recvtag, MPI_Comm comm, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Buffer_attach, (void* buffer, WEFT_COUNT size));
WEFT_MPI_COUNTING(MPI_Buffer_detach, (void* buffer_addr, WEFT_COUNT* size));
WEFT_MPI_COUNTING(MPI_Comm_attach_buffer, (MPI_Comm comm, void* buffer, WEFT_COUNT size));
WEFT_MPI_COUNTING(MPI_Comm_detach_buffer, (MPI_Comm comm, void* buffer_addr, WEFT_COUNT* size));
WEFT_MPI_COUNTING(MPI_Session_attach_buffer, (MPI_Session session, void* buffer, WEFT_COUNT size));
WEFT_MPI_COUNTING(MPI_Session_detach_buffer,
                  (MPI_Session session, void* buffer_addr, WEFT_COUNT* size));
WEFT_MPI_COUNTING(MPI_Get_count,
                  (const MPI_Status* status, MPI_Datatype datatype, WEFT_COUNT* count));
WEFT_MPI_COUNTING(MPI_Get_elements,
                  (const MPI_Status* status, MPI_Datatype datatype, WEFT_COUNT* count));
WEFT_MPI_COUNTING(MPI_Status_set_elements,
                  (MPI_Status * status, MPI_Datatype datatype, WEFT_COUNT count));

/* Collectives */
WEFT_MPI_COLLECTIVE_CALLS(MPI_Bcast, MPI_Ibcast, void* buffer, WEFT_COUNT count,
                          MPI_Datatype datatype, int root, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Gather, MPI_Igather, const void* sendbuf, WEFT_COUNT sendcount,
                          MPI_Datatype sendtype, void* recvbuf, WEFT_COUNT recvcount,
                          MPI_Datatype recvtype, int root, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Scatter, MPI_Iscatter, const void* sendbuf, WEFT_COUNT sendcount,
                          MPI_Datatype sendtype, void* recvbuf, WEFT_COUNT recvcount,
                          MPI_Datatype recvtype, int root, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Gatherv, MPI_Igatherv, const void* sendbuf, WEFT_COUNT sendcount,
                          MPI_Datatype sendtype, void* recvbuf, const WEFT_COUNT recvcounts[],
                          const WEFT_DISPLACEMENT displs[], MPI_Datatype recvtype, int root,
                          MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Scatterv, MPI_Iscatterv, const void* sendbuf,
                          const WEFT_COUNT sendcounts[], const WEFT_DISPLACEMENT displs[],
                          MPI_Datatype sendtype, void* recvbuf, WEFT_COUNT recvcount,
                          MPI_Datatype recvtype, int root, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Allgather, MPI_Iallgather, const void* sendbuf, WEFT_COUNT sendcount,
                          MPI_Datatype sendtype, void* recvbuf, WEFT_COUNT recvcount,
                          MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Alltoall, MPI_Ialltoall, const void* sendbuf, WEFT_COUNT sendcount,
                          MPI_Datatype sendtype, void* recvbuf, WEFT_COUNT recvcount,
                          MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, const void* sendbuf,
                          WEFT_COUNT sendcount, MPI_Datatype sendtype, void* recvbuf,
                          WEFT_COUNT recvcount, MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, const void* sendbuf,
                          WEFT_COUNT sendcount, MPI_Datatype sendtype, void* recvbuf,
                          WEFT_COUNT recvcount, MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Allgatherv, MPI_Iallgatherv, const void* sendbuf,
                          WEFT_COUNT sendcount, MPI_Datatype sendtype, void* recvbuf,
                          const WEFT_COUNT recvcounts[], const WEFT_DISPLACEMENT displs[],
                          MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, const void* sendbuf,
                          WEFT_COUNT sendcount, MPI_Datatype sendtype, void* recvbuf,
                          const WEFT_COUNT recvcounts[], const WEFT_DISPLACEMENT displs[],
                          MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Alltoallv, MPI_Ialltoallv, const void* sendbuf,
                          const WEFT_COUNT sendcounts[], const WEFT_DISPLACEMENT sdispls[],
                          MPI_Datatype sendtype, void* recvbuf, const WEFT_COUNT recvcounts[],
                          const WEFT_DISPLACEMENT rdispls[], MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, const void* sendbuf,
                          const WEFT_COUNT sendcounts[], const WEFT_DISPLACEMENT sdispls[],
                          MPI_Datatype sendtype, void* recvbuf, const WEFT_COUNT recvcounts[],
                          const WEFT_DISPLACEMENT rdispls[], MPI_Datatype recvtype, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Alltoallw, MPI_Ialltoallw, const void* sendbuf,
                          const WEFT_COUNT sendcounts[], const WEFT_DISPLACEMENT sdispls[],
                          const MPI_Datatype sendtypes[], void* recvbuf,
                          const WEFT_COUNT recvcounts[], const WEFT_DISPLACEMENT rdispls[],
                          const MPI_Datatype recvtypes[], MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, const void* sendbuf,
                          const WEFT_COUNT sendcounts[], const MPI_Aint sdispls[],
                          const MPI_Datatype sendtypes[], void* recvbuf,
                          const WEFT_COUNT recvcounts[], const MPI_Aint rdispls[],
                          const MPI_Datatype recvtypes[], MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Reduce, MPI_Ireduce, const void* sendbuf, void* recvbuf,
                          WEFT_COUNT count, MPI_Datatype datatype, MPI_Op op, int root,
                          MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Allreduce, MPI_Iallreduce, const void* sendbuf, void* recvbuf,
                          WEFT_COUNT count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Scan, MPI_Iscan, const void* sendbuf, void* recvbuf, WEFT_COUNT count,
                          MPI_Datatype datatype, MPI_Op op, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Exscan, MPI_Iexscan, const void* sendbuf, void* recvbuf,
                          WEFT_COUNT count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, const void* sendbuf,
                          void* recvbuf, WEFT_COUNT recvcount, MPI_Datatype datatype, MPI_Op op,
                          MPI_Comm comm);
WEFT_MPI_COLLECTIVE_CALLS(MPI_Reduce_scatter, MPI_Ireduce_scatter, const void* sendbuf,
                          void* recvbuf, const WEFT_COUNT recvcounts[], MPI_Datatype datatype,
                          MPI_Op op, MPI_Comm comm);
WEFT_MPI_COUNTING(MPI_Reduce_local, (const void* inbuf, void* inoutbuf, WEFT_COUNT count,
                                     MPI_Datatype datatype, MPI_Op op));

/* Datatypes */
WEFT_MPI_COUNTING(MPI_Type_contiguous,
                  (WEFT_COUNT count, MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_vector, (WEFT_COUNT count, WEFT_COUNT blocklength, WEFT_COUNT stride,
                                    MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_hvector,
                  (WEFT_COUNT count, WEFT_COUNT blocklength, WEFT_BYTES stride,
                   MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_indexed, (WEFT_COUNT count, const WEFT_COUNT array_of_blocklengths[],
                                     const WEFT_COUNT array_of_displacements[],
                                     MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_hindexed,
                  (WEFT_COUNT count, const WEFT_COUNT array_of_blocklengths[],
                   const WEFT_BYTES array_of_displacements[], MPI_Datatype oldtype,
                   MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_indexed_block, (WEFT_COUNT count, WEFT_COUNT blocklength,
                                                  const WEFT_COUNT array_of_displacements[],
                                                  MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_hindexed_block, (WEFT_COUNT count, WEFT_COUNT blocklength,
                                                   const WEFT_BYTES array_of_displacements[],
                                                   MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_struct,
                  (WEFT_COUNT count, const WEFT_COUNT array_of_blocklengths[],
                   const WEFT_BYTES array_of_displacements[], const MPI_Datatype array_of_types[],
                   MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_subarray,
                  (int ndims, const WEFT_COUNT array_of_sizes[],
                   const WEFT_COUNT array_of_subsizes[], const WEFT_COUNT array_of_starts[],
                   int order, MPI_Datatype oldtype, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_darray,
                  (int size, int rank, int ndims, const WEFT_COUNT array_of_gsizes[],
                   const int array_of_distribs[], const int array_of_dargs[],
                   const int array_of_psizes[], int order, MPI_Datatype oldtype,
                   MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_create_resized,
                  (MPI_Datatype oldtype, WEFT_BYTES lb, WEFT_BYTES extent, MPI_Datatype* newtype));
WEFT_MPI_COUNTING(MPI_Type_size, (MPI_Datatype datatype, WEFT_COUNT* size));
WEFT_MPI_COUNTING(MPI_Type_get_extent, (MPI_Datatype datatype, WEFT_BYTES* lb, WEFT_BYTES* extent));
WEFT_MPI_COUNTING(MPI_Type_get_true_extent,
                  (MPI_Datatype datatype, WEFT_BYTES* true_lb, WEFT_BYTES* true_extent));
WEFT_MPI_COUNTING(MPI_Pack,
                  (const void* inbuf, WEFT_COUNT incount, MPI_Datatype datatype, void* outbuf,
                   WEFT_COUNT outsize, WEFT_COUNT* position, MPI_Comm comm));
WEFT_MPI_COUNTING(MPI_Unpack,
                  (const void* inbuf, WEFT_COUNT insize, WEFT_COUNT* position, void* outbuf,
                   WEFT_COUNT outcount, MPI_Datatype datatype, MPI_Comm comm));
WEFT_MPI_COUNTING(MPI_Pack_size,
                  (WEFT_COUNT incount, MPI_Datatype datatype, MPI_Comm comm, WEFT_COUNT* size));
WEFT_MPI_COUNTING(MPI_Pack_external,
                  (const char* datarep, const void* inbuf, WEFT_COUNT incount,
                   MPI_Datatype datatype, void* outbuf, WEFT_BYTES outsize, WEFT_BYTES* position));
WEFT_MPI_COUNTING(MPI_Unpack_external,
                  (const char* datarep, const void* inbuf, WEFT_BYTES insize, WEFT_BYTES* position,
                   void* outbuf, WEFT_COUNT outcount, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_Pack_external_size, (const char* datarep, WEFT_COUNT incount,
                                           MPI_Datatype datatype, WEFT_BYTES* size));

/* One-sided communication */
WEFT_MPI_COUNTING(MPI_Win_create, (void* base, MPI_Aint size, WEFT_DISPLACEMENT disp_unit,
                                   MPI_Info info, MPI_Comm comm, MPI_Win* win));
WEFT_MPI_COUNTING(MPI_Win_allocate, (MPI_Aint size, WEFT_DISPLACEMENT disp_unit, MPI_Info info,
                                     MPI_Comm comm, void* baseptr, MPI_Win* win));
WEFT_MPI_COUNTING(MPI_Win_allocate_shared,
                  (MPI_Aint size, WEFT_DISPLACEMENT disp_unit, MPI_Info info, MPI_Comm comm,
                   void* baseptr, MPI_Win* win));
WEFT_MPI_COUNTING(MPI_Win_shared_query, (MPI_Win win, int rank, MPI_Aint* size,
                                         WEFT_DISPLACEMENT* disp_unit, void* baseptr));
WEFT_MPI_COUNTING(MPI_Put, (const void* origin_addr, WEFT_COUNT origin_count,
                            MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                            WEFT_COUNT target_count, MPI_Datatype target_datatype, MPI_Win win));
WEFT_MPI_COUNTING(MPI_Rput,
                  (const void* origin_addr, WEFT_COUNT origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, WEFT_COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Win win, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Get, (void* origin_addr, WEFT_COUNT origin_count,
                            MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                            WEFT_COUNT target_count, MPI_Datatype target_datatype, MPI_Win win));
WEFT_MPI_COUNTING(MPI_Rget,
                  (void* origin_addr, WEFT_COUNT origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, WEFT_COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Win win, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Accumulate,
                  (const void* origin_addr, WEFT_COUNT origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, WEFT_COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win));
WEFT_MPI_COUNTING(MPI_Raccumulate,
                  (const void* origin_addr, WEFT_COUNT origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, WEFT_COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_Get_accumulate,
                  (const void* origin_addr, WEFT_COUNT origin_count, MPI_Datatype origin_datatype,
                   void* result_addr, WEFT_COUNT result_count, MPI_Datatype result_datatype,
                   int target_rank, MPI_Aint target_disp, WEFT_COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win));
WEFT_MPI_COUNTING(MPI_Rget_accumulate,
                  (const void* origin_addr, WEFT_COUNT origin_count, MPI_Datatype origin_datatype,
                   void* result_addr, WEFT_COUNT result_count, MPI_Datatype result_datatype,
                   int target_rank, MPI_Aint target_disp, WEFT_COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request* request));

/* Files */
WEFT_MPI_COUNTING(MPI_File_read, (MPI_File fh, void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                                  MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_read_all, (MPI_File fh, void* buf, WEFT_COUNT count,
                                      MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_read_shared, (MPI_File fh, void* buf, WEFT_COUNT count,
                                         MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_read_ordered, (MPI_File fh, void* buf, WEFT_COUNT count,
                                          MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_read_at, (MPI_File fh, MPI_Offset offset, void* buf, WEFT_COUNT count,
                                     MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_read_at_all,
                  (MPI_File fh, MPI_Offset offset, void* buf, WEFT_COUNT count,
                   MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_iread, (MPI_File fh, void* buf, WEFT_COUNT count, MPI_Datatype datatype,
                                   MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iread_all, (MPI_File fh, void* buf, WEFT_COUNT count,
                                       MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iread_shared, (MPI_File fh, void* buf, WEFT_COUNT count,
                                          MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iread_at, (MPI_File fh, MPI_Offset offset, void* buf, WEFT_COUNT count,
                                      MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iread_at_all,
                  (MPI_File fh, MPI_Offset offset, void* buf, WEFT_COUNT count,
                   MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_read_all_begin,
                  (MPI_File fh, void* buf, WEFT_COUNT count, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_File_read_ordered_begin,
                  (MPI_File fh, void* buf, WEFT_COUNT count, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_File_read_at_all_begin, (MPI_File fh, MPI_Offset offset, void* buf,
                                               WEFT_COUNT count, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_File_write, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                   MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_write_all, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                       MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_write_shared, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                          MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_write_ordered, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                           MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_write_at, (MPI_File fh, MPI_Offset offset, const void* buf,
                                      WEFT_COUNT count, MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_write_at_all,
                  (MPI_File fh, MPI_Offset offset, const void* buf, WEFT_COUNT count,
                   MPI_Datatype datatype, MPI_Status* status));
WEFT_MPI_COUNTING(MPI_File_iwrite, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                    MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iwrite_all, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                        MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iwrite_shared, (MPI_File fh, const void* buf, WEFT_COUNT count,
                                           MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iwrite_at,
                  (MPI_File fh, MPI_Offset offset, const void* buf, WEFT_COUNT count,
                   MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_iwrite_at_all,
                  (MPI_File fh, MPI_Offset offset, const void* buf, WEFT_COUNT count,
                   MPI_Datatype datatype, MPI_Request* request));
WEFT_MPI_COUNTING(MPI_File_write_all_begin,
                  (MPI_File fh, const void* buf, WEFT_COUNT count, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_File_write_ordered_begin,
                  (MPI_File fh, const void* buf, WEFT_COUNT count, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_File_write_at_all_begin, (MPI_File fh, MPI_Offset offset, const void* buf,
                                                WEFT_COUNT count, MPI_Datatype datatype));
WEFT_MPI_COUNTING(MPI_File_get_type_extent,
                  (MPI_File fh, MPI_Datatype datatype, WEFT_BYTES* extent));

#undef WEFT_MPI_COLLECTIVE_CALLS
#undef WEFT_MPI_COUNTING
#undef WEFT_COUNT
#undef WEFT_DISPLACEMENT
#undef WEFT_BYTES
