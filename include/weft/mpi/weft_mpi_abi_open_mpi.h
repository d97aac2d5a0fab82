/* Part of mpi.h: the types and values that the binary interface of Open MPI 4.1 and 5 fixes. */

#define MPI_VERSION 4
#define MPI_SUBVERSION 0

/* By these, builds tell the binary interface. */
#define OPEN_MPI 1
#define OMPI_MAJOR_VERSION 5
#define OMPI_MINOR_VERSION 0
#define OMPI_RELEASE_VERSION 11

typedef long MPI_Aint;
typedef long long MPI_Count;
typedef long long MPI_Offset;
typedef int MPI_Fint;

/* The tags are part of mangled C++ names. */
typedef struct ompi_communicator_t* MPI_Comm;
typedef struct ompi_datatype_t* MPI_Datatype;
typedef struct ompi_errhandler_t* MPI_Errhandler;
typedef struct ompi_file_t* MPI_File;
typedef struct ompi_group_t* MPI_Group;
typedef struct ompi_info_t* MPI_Info;
typedef struct ompi_message_t* MPI_Message;
typedef struct ompi_op_t* MPI_Op;
typedef struct ompi_request_t* MPI_Request;
typedef struct ompi_instance_t* MPI_Session;
typedef struct ompi_win_t* MPI_Win;

typedef struct ompi_status_public_t {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int weft_cancelled;
  unsigned long weft_bytes;
} MPI_Status;

typedef struct ompi_f08_status_public_t {
  MPI_Fint MPI_SOURCE;
  MPI_Fint MPI_TAG;
  MPI_Fint MPI_ERROR;
  MPI_Fint weft_hidden[3];
} MPI_F08_status;

#define MPI_F_STATUS_SIZE 6
#define MPI_F_SOURCE 0
#define MPI_F_TAG 1
#define MPI_F_ERROR 2

/* A predefined handle is the address of an object. The number is its handle in Fortran. */
#define WEFT_OMPI_OBJECT(type, object, number) ((type) & object)
extern struct weft_ompi_object ompi_mpi_comm_null, ompi_mpi_comm_world, ompi_mpi_comm_self,
    ompi_mpi_group_null, ompi_mpi_group_empty, ompi_mpi_errhandler_null, ompi_mpi_errors_are_fatal,
    ompi_mpi_errors_return, ompi_mpi_errors_abort, ompi_mpi_info_null, ompi_mpi_info_env,
    ompi_request_null, ompi_message_null, ompi_message_no_proc, ompi_mpi_instance_null,
    ompi_mpi_win_null, ompi_mpi_file_null, ompi_mpi_op_null, ompi_mpi_op_max, ompi_mpi_op_min,
    ompi_mpi_op_sum, ompi_mpi_op_prod, ompi_mpi_op_land, ompi_mpi_op_band, ompi_mpi_op_lor,
    ompi_mpi_op_bor, ompi_mpi_op_lxor, ompi_mpi_op_bxor, ompi_mpi_op_minloc, ompi_mpi_op_maxloc,
    ompi_mpi_op_replace, ompi_mpi_op_no_op, ompi_mpi_datatype_null, ompi_mpi_byte, ompi_mpi_packed,
    ompi_mpi_aint, ompi_mpi_offset, ompi_mpi_count, ompi_mpi_lb, ompi_mpi_ub, ompi_mpi_char,
    ompi_mpi_wchar, ompi_mpi_signed_char, ompi_mpi_short, ompi_mpi_int, ompi_mpi_long,
    ompi_mpi_long_long_int, ompi_mpi_unsigned_char, ompi_mpi_unsigned_short, ompi_mpi_unsigned,
    ompi_mpi_unsigned_long, ompi_mpi_unsigned_long_long, ompi_mpi_int8_t, ompi_mpi_int16_t,
    ompi_mpi_int32_t, ompi_mpi_int64_t, ompi_mpi_uint8_t, ompi_mpi_uint16_t, ompi_mpi_uint32_t,
    ompi_mpi_uint64_t, ompi_mpi_short_float, ompi_mpi_float, ompi_mpi_double, ompi_mpi_long_double,
    ompi_mpi_c_bool, ompi_mpi_c_float_complex, ompi_mpi_c_double_complex,
    ompi_mpi_c_long_double_complex, ompi_mpi_cxx_bool, ompi_mpi_cxx_cplex, ompi_mpi_cxx_dblcplex,
    ompi_mpi_cxx_ldblcplex, ompi_mpi_character, ompi_mpi_integer, ompi_mpi_integer1,
    ompi_mpi_integer2, ompi_mpi_integer4, ompi_mpi_integer8, ompi_mpi_integer16, ompi_mpi_real,
    ompi_mpi_dblprec, ompi_mpi_real2, ompi_mpi_real4, ompi_mpi_real8, ompi_mpi_real16,
    ompi_mpi_cplex, ompi_mpi_dblcplex, ompi_mpi_complex4, ompi_mpi_complex8, ompi_mpi_complex16,
    ompi_mpi_complex32, ompi_mpi_logical, ompi_mpi_logical1, ompi_mpi_logical2, ompi_mpi_logical4,
    ompi_mpi_logical8, ompi_mpi_logical16, ompi_mpi_short_int, ompi_mpi_long_int,
    ompi_mpi_float_int, ompi_mpi_double_int, ompi_mpi_longdbl_int, ompi_mpi_2int, ompi_mpi_2integer,
    ompi_mpi_2real, ompi_mpi_2dblprec;

/* Predefined handles */
#define MPI_COMM_NULL WEFT_OMPI_OBJECT(MPI_Comm, ompi_mpi_comm_null, 2)
#define MPI_COMM_WORLD WEFT_OMPI_OBJECT(MPI_Comm, ompi_mpi_comm_world, 0)
#define MPI_COMM_SELF WEFT_OMPI_OBJECT(MPI_Comm, ompi_mpi_comm_self, 1)
#define MPI_GROUP_NULL WEFT_OMPI_OBJECT(MPI_Group, ompi_mpi_group_null, 0)
#define MPI_GROUP_EMPTY WEFT_OMPI_OBJECT(MPI_Group, ompi_mpi_group_empty, 1)
#define MPI_ERRHANDLER_NULL WEFT_OMPI_OBJECT(MPI_Errhandler, ompi_mpi_errhandler_null, 0)
#define MPI_ERRORS_ARE_FATAL WEFT_OMPI_OBJECT(MPI_Errhandler, ompi_mpi_errors_are_fatal, 1)
#define MPI_ERRORS_RETURN WEFT_OMPI_OBJECT(MPI_Errhandler, ompi_mpi_errors_return, 2)
#define MPI_ERRORS_ABORT WEFT_OMPI_OBJECT(MPI_Errhandler, ompi_mpi_errors_abort, 3)
#define MPI_INFO_NULL WEFT_OMPI_OBJECT(MPI_Info, ompi_mpi_info_null, 0)
#define MPI_INFO_ENV WEFT_OMPI_OBJECT(MPI_Info, ompi_mpi_info_env, 1)
#define MPI_REQUEST_NULL WEFT_OMPI_OBJECT(MPI_Request, ompi_request_null, 0)
#define MPI_MESSAGE_NULL WEFT_OMPI_OBJECT(MPI_Message, ompi_message_null, 0)
#define MPI_MESSAGE_NO_PROC WEFT_OMPI_OBJECT(MPI_Message, ompi_message_no_proc, 1)
#define MPI_SESSION_NULL WEFT_OMPI_OBJECT(MPI_Session, ompi_mpi_instance_null, 0)
#define MPI_WIN_NULL WEFT_OMPI_OBJECT(MPI_Win, ompi_mpi_win_null, 0)
#define MPI_FILE_NULL WEFT_OMPI_OBJECT(MPI_File, ompi_mpi_file_null, 0)

/* Reduction operators */
#define MPI_OP_NULL WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_null, 0)
#define MPI_MAX WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_max, 1)
#define MPI_MIN WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_min, 2)
#define MPI_SUM WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_sum, 3)
#define MPI_PROD WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_prod, 4)
#define MPI_LAND WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_land, 5)
#define MPI_BAND WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_band, 6)
#define MPI_LOR WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_lor, 7)
#define MPI_BOR WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_bor, 8)
#define MPI_LXOR WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_lxor, 9)
#define MPI_BXOR WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_bxor, 10)
#define MPI_MINLOC WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_minloc, 12)
#define MPI_MAXLOC WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_maxloc, 11)
#define MPI_REPLACE WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_replace, 13)
#define MPI_NO_OP WEFT_OMPI_OBJECT(MPI_Op, ompi_mpi_op_no_op, 14)

/* Datatypes of any language */
#define MPI_DATATYPE_NULL WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_datatype_null, 0)
#define MPI_BYTE WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_byte, 1)
#define MPI_PACKED WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_packed, 2)
#define MPI_AINT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_aint, 66)
#define MPI_OFFSET WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_offset, 67)
#define MPI_COUNT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_count, 72)
#define MPI_LB WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_lb, 4)
#define MPI_UB WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_ub, 3)

/* Datatypes of C and C++ */
#define MPI_CHAR WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_char, 34)
#define MPI_WCHAR WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_wchar, 33)
#define MPI_SIGNED_CHAR WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_signed_char, 36)
#define MPI_SHORT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_short, 37)
#define MPI_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_int, 39)
#define MPI_LONG WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_long, 41)
#define MPI_LONG_LONG WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_long_long_int, 43)
#define MPI_LONG_LONG_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_long_long_int, 43)
#define MPI_UNSIGNED_CHAR WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_unsigned_char, 35)
#define MPI_UNSIGNED_SHORT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_unsigned_short, 38)
#define MPI_UNSIGNED WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_unsigned, 40)
#define MPI_UNSIGNED_LONG WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_unsigned_long, 42)
#define MPI_UNSIGNED_LONG_LONG WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_unsigned_long_long, 44)
#define MPI_INT8_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_int8_t, 58)
#define MPI_INT16_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_int16_t, 60)
#define MPI_INT32_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_int32_t, 62)
#define MPI_INT64_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_int64_t, 64)
#define MPI_UINT8_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_uint8_t, 59)
#define MPI_UINT16_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_uint16_t, 61)
#define MPI_UINT32_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_uint32_t, 63)
#define MPI_UINT64_T WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_uint64_t, 65)
#define MPIX_C_FLOAT16 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_short_float, 74)
#define MPI_FLOAT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_float, 45)
#define MPI_DOUBLE WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_double, 46)
#define MPI_LONG_DOUBLE WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_long_double, 47)
#define MPI_C_BOOL WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_c_bool, 68)
#define MPI_C_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_c_float_complex, 69)
#define MPI_C_FLOAT_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_c_float_complex, 69)
#define MPI_C_DOUBLE_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_c_double_complex, 70)
#define MPI_C_LONG_DOUBLE_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_c_long_double_complex, 71)
#define MPI_CXX_BOOL WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_cxx_bool, 54)
#define MPI_CXX_FLOAT_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_cxx_cplex, 55)
#define MPI_CXX_DOUBLE_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_cxx_dblcplex, 56)
#define MPI_CXX_LONG_DOUBLE_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_cxx_ldblcplex, 57)

/* Datatypes of Fortran */
#define MPI_CHARACTER WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_character, 5)
#define MPI_INTEGER WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_integer, 7)
#define MPI_INTEGER1 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_integer1, 8)
#define MPI_INTEGER2 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_integer2, 9)
#define MPI_INTEGER4 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_integer4, 10)
#define MPI_INTEGER8 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_integer8, 11)
#define MPI_INTEGER16 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_integer16, 12)
#define MPI_REAL WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_real, 13)
#define MPI_DOUBLE_PRECISION WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_dblprec, 17)
#define MPI_REAL2 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_real2, 28)
#define MPI_REAL4 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_real4, 14)
#define MPI_REAL8 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_real8, 15)
#define MPI_REAL16 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_real16, 16)
#define MPI_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_cplex, 18)
#define MPI_DOUBLE_COMPLEX WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_dblcplex, 22)
#define MPI_COMPLEX4 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_complex4, 73)
#define MPI_COMPLEX8 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_complex8, 19)
#define MPI_COMPLEX16 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_complex16, 20)
#define MPI_COMPLEX32 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_complex32, 21)
#define MPI_LOGICAL WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_logical, 6)
#define MPI_LOGICAL1 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_logical1, 29)
#define MPI_LOGICAL2 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_logical2, 30)
#define MPI_LOGICAL4 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_logical4, 31)
#define MPI_LOGICAL8 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_logical8, 32)
#define MPI_LOGICAL16 WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_logical16, 77)

/* Pairs of a value and an index */
#define MPI_SHORT_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_short_int, 53)
#define MPI_LONG_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_long_int, 51)
#define MPI_FLOAT_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_float_int, 48)
#define MPI_DOUBLE_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_double_int, 49)
#define MPI_LONG_DOUBLE_INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_longdbl_int, 50)
#define MPI_2INT WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_2int, 52)
#define MPI_2INTEGER WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_2integer, 25)
#define MPI_2REAL WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_2real, 23)
#define MPI_2DOUBLE_PRECISION WEFT_OMPI_OBJECT(MPI_Datatype, ompi_mpi_2dblprec, 24)

/* Special ranks, tags and addresses */
#define MPI_PROC_NULL (-2)
#define MPI_ANY_SOURCE (-1)
#define MPI_ROOT (-4)
#define MPI_ANY_TAG (-1)
#define MPI_UNDEFINED (-32766)
#define MPI_BOTTOM ((void*)0)
#define MPI_IN_PLACE ((void*)1)
#define MPI_BUFFER_AUTOMATIC ((void*)4)
#define MPI_STATUS_IGNORE ((MPI_Status*)0)
#define MPI_STATUSES_IGNORE ((MPI_Status*)0)
#define MPI_ERRCODES_IGNORE ((int*)0)
#define MPI_ARGV_NULL ((char**)0)
#define MPI_ARGVS_NULL ((char***)0)
#define MPI_UNWEIGHTED ((int*)2)
#define MPI_WEIGHTS_EMPTY ((int*)3)
extern MPI_Fint* MPI_F_STATUS_IGNORE;
extern MPI_Fint* MPI_F_STATUSES_IGNORE;
extern MPI_F08_status* MPI_F08_STATUS_IGNORE;
extern MPI_F08_status* MPI_F08_STATUSES_IGNORE;

/* Attribute keys, and the predefined callbacks */
#define MPI_KEYVAL_INVALID (-1)
#define MPI_TAG_UB 0
#define MPI_HOST 1
#define MPI_IO 2
#define MPI_WTIME_IS_GLOBAL 3
#define MPI_UNIVERSE_SIZE 6
#define MPI_LASTUSEDCODE 5
#define MPI_APPNUM 4
#define MPI_WIN_BASE 7
#define MPI_WIN_SIZE 8
#define MPI_WIN_DISP_UNIT 9
#define MPI_WIN_CREATE_FLAVOR 10
#define MPI_WIN_MODEL 11
int OMPI_C_MPI_COMM_DUP_FN(MPI_Comm, int, void*, void*, void*, int*);
int OMPI_C_MPI_COMM_NULL_COPY_FN(MPI_Comm, int, void*, void*, void*, int*);
int OMPI_C_MPI_COMM_NULL_DELETE_FN(MPI_Comm, int, void*, void*);
int OMPI_C_MPI_DUP_FN(MPI_Comm, int, void*, void*, void*, int*);
int OMPI_C_MPI_NULL_COPY_FN(MPI_Comm, int, void*, void*, void*, int*);
int OMPI_C_MPI_NULL_DELETE_FN(MPI_Comm, int, void*, void*);
int OMPI_C_MPI_TYPE_DUP_FN(MPI_Datatype, int, void*, void*, void*, int*);
int OMPI_C_MPI_TYPE_NULL_COPY_FN(MPI_Datatype, int, void*, void*, void*, int*);
int OMPI_C_MPI_TYPE_NULL_DELETE_FN(MPI_Datatype, int, void*, void*);
int OMPI_C_MPI_WIN_DUP_FN(MPI_Win, int, void*, void*, void*, int*);
int OMPI_C_MPI_WIN_NULL_COPY_FN(MPI_Win, int, void*, void*, void*, int*);
int OMPI_C_MPI_WIN_NULL_DELETE_FN(MPI_Win, int, void*, void*);
#define MPI_COMM_DUP_FN OMPI_C_MPI_COMM_DUP_FN
#define MPI_COMM_NULL_COPY_FN OMPI_C_MPI_COMM_NULL_COPY_FN
#define MPI_COMM_NULL_DELETE_FN OMPI_C_MPI_COMM_NULL_DELETE_FN
#define MPI_TYPE_DUP_FN OMPI_C_MPI_TYPE_DUP_FN
#define MPI_TYPE_NULL_COPY_FN OMPI_C_MPI_TYPE_NULL_COPY_FN
#define MPI_TYPE_NULL_DELETE_FN OMPI_C_MPI_TYPE_NULL_DELETE_FN
#define MPI_WIN_DUP_FN OMPI_C_MPI_WIN_DUP_FN
#define MPI_WIN_NULL_COPY_FN OMPI_C_MPI_WIN_NULL_COPY_FN
#define MPI_WIN_NULL_DELETE_FN OMPI_C_MPI_WIN_NULL_DELETE_FN
#define MPI_DUP_FN OMPI_C_MPI_DUP_FN
#define MPI_NULL_COPY_FN OMPI_C_MPI_NULL_COPY_FN
#define MPI_NULL_DELETE_FN OMPI_C_MPI_NULL_DELETE_FN
#define MPI_CONVERSION_FN_NULL ((MPI_Datarep_conversion_function*)0)
#define MPI_CONVERSION_FN_NULL_C ((MPI_Datarep_conversion_function_c*)0)

/* Sizes */
#define MPI_BSEND_OVERHEAD 128
#define MPI_MAX_DATAREP_STRING 128
#define MPI_MAX_ERROR_STRING 256
#define MPI_MAX_INFO_KEY 36
#define MPI_MAX_INFO_VAL 256
#define MPI_MAX_LIBRARY_VERSION_STRING 256
#define MPI_MAX_OBJECT_NAME 64
#define MPI_MAX_PORT_NAME 1024
#define MPI_MAX_PROCESSOR_NAME 256
#define MPI_MAX_PSET_NAME_LEN 512
#define MPI_MAX_STRINGTAG_LEN 1024

/* Threads, comparisons and kinds of communicator */
#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3
#define MPI_IDENT 0
#define MPI_CONGRUENT 1
#define MPI_SIMILAR 2
#define MPI_UNEQUAL 3
#define MPI_COMM_TYPE_SHARED 0
#define MPI_COMM_TYPE_HW_GUIDED 13
#define MPI_COMM_TYPE_HW_UNGUIDED 12
#define MPI_COMM_TYPE_RESOURCE_GUIDED 14
#define MPI_GRAPH 2
#define MPI_CART 1
#define MPI_DIST_GRAPH 3

/* Datatype constructors */
#define MPI_COMBINER_NAMED 0
#define MPI_COMBINER_DUP 1
#define MPI_COMBINER_CONTIGUOUS 2
#define MPI_COMBINER_VECTOR 3
#define MPI_COMBINER_HVECTOR_INTEGER 4
#define MPI_COMBINER_HVECTOR 5
#define MPI_COMBINER_INDEXED 6
#define MPI_COMBINER_HINDEXED_INTEGER 7
#define MPI_COMBINER_HINDEXED 8
#define MPI_COMBINER_INDEXED_BLOCK 9
#define MPI_COMBINER_STRUCT_INTEGER 10
#define MPI_COMBINER_STRUCT 11
#define MPI_COMBINER_SUBARRAY 12
#define MPI_COMBINER_DARRAY 13
#define MPI_COMBINER_F90_REAL 14
#define MPI_COMBINER_F90_COMPLEX 15
#define MPI_COMBINER_F90_INTEGER 16
#define MPI_COMBINER_RESIZED 17
#define MPI_COMBINER_HINDEXED_BLOCK 18
#define MPI_COMBINER_VALUE_INDEX 19
#define MPI_ORDER_C 0
#define MPI_ORDER_FORTRAN 1
#define MPI_DISTRIBUTE_BLOCK 0
#define MPI_DISTRIBUTE_CYCLIC 1
#define MPI_DISTRIBUTE_NONE 2
#define MPI_DISTRIBUTE_DFLT_DARG (-1)
#define MPI_TYPECLASS_REAL 2
#define MPI_TYPECLASS_INTEGER 1
#define MPI_TYPECLASS_COMPLEX 3

/* Windows and files */
#define MPI_WIN_FLAVOR_CREATE 1
#define MPI_WIN_FLAVOR_ALLOCATE 2
#define MPI_WIN_FLAVOR_DYNAMIC 3
#define MPI_WIN_FLAVOR_SHARED 4
#define MPI_WIN_SEPARATE 1
#define MPI_WIN_UNIFIED 0
#define MPI_LOCK_EXCLUSIVE 1
#define MPI_LOCK_SHARED 2
#define MPI_MODE_CREATE 1
#define MPI_MODE_RDONLY 2
#define MPI_MODE_WRONLY 4
#define MPI_MODE_RDWR 8
#define MPI_MODE_DELETE_ON_CLOSE 16
#define MPI_MODE_UNIQUE_OPEN 32
#define MPI_MODE_EXCL 64
#define MPI_MODE_APPEND 128
#define MPI_MODE_SEQUENTIAL 256
#define MPI_MODE_NOCHECK 1
#define MPI_MODE_NOSTORE 8
#define MPI_MODE_NOPUT 4
#define MPI_MODE_NOPRECEDE 2
#define MPI_MODE_NOSUCCEED 16
#define MPI_SEEK_SET 600
#define MPI_SEEK_CUR 602
#define MPI_SEEK_END 604
#define MPI_DISPLACEMENT_CURRENT ((MPI_Offset)(-54278278))
/* ROMIO's names from before files had MPI's own requests */
#define MPIO_USES_MPI_REQUEST
#define MPIO_Request MPI_Request
#define MPIO_Test MPI_Test
#define MPIO_Wait MPI_Wait

/* Error classes */
#define MPI_SUCCESS 0
#define MPI_ERR_BUFFER 1
#define MPI_ERR_COUNT 2
#define MPI_ERR_TYPE 3
#define MPI_ERR_TAG 4
#define MPI_ERR_COMM 5
#define MPI_ERR_RANK 6
#define MPI_ERR_ROOT 8
#define MPI_ERR_GROUP 9
#define MPI_ERR_OP 10
#define MPI_ERR_TOPOLOGY 11
#define MPI_ERR_DIMS 12
#define MPI_ERR_ARG 13
#define MPI_ERR_UNKNOWN 14
#define MPI_ERR_TRUNCATE 15
#define MPI_ERR_OTHER 16
#define MPI_ERR_INTERN 17
#define MPI_ERR_IN_STATUS 18
#define MPI_ERR_PENDING 19
#define MPI_ERR_REQUEST 7
#define MPI_ERR_ACCESS 20
#define MPI_ERR_AMODE 21
#define MPI_ERR_BAD_FILE 23
#define MPI_ERR_CONVERSION 25
#define MPI_ERR_DUP_DATAREP 27
#define MPI_ERR_FILE_EXISTS 28
#define MPI_ERR_FILE_IN_USE 29
#define MPI_ERR_FILE 30
#define MPI_ERR_INFO 34
#define MPI_ERR_INFO_KEY 31
#define MPI_ERR_INFO_VALUE 33
#define MPI_ERR_INFO_NOKEY 32
#define MPI_ERR_IO 35
#define MPI_ERR_NAME 38
#define MPI_ERR_NO_MEM 39
#define MPI_ERR_NOT_SAME 40
#define MPI_ERR_NO_SPACE 41
#define MPI_ERR_NO_SUCH_FILE 42
#define MPI_ERR_PORT 43
#define MPI_ERR_QUOTA 44
#define MPI_ERR_READ_ONLY 45
#define MPI_ERR_SERVICE 48
#define MPI_ERR_SPAWN 50
#define MPI_ERR_UNSUPPORTED_DATAREP 51
#define MPI_ERR_UNSUPPORTED_OPERATION 52
#define MPI_ERR_WIN 53
#define MPI_ERR_BASE 24
#define MPI_ERR_LOCKTYPE 37
#define MPI_ERR_KEYVAL 36
#define MPI_ERR_RMA_CONFLICT 46
#define MPI_ERR_RMA_SYNC 47
#define MPI_ERR_SIZE 49
#define MPI_ERR_DISP 26
#define MPI_ERR_ASSERT 22
#define MPI_ERR_RMA_RANGE 68
#define MPI_ERR_RMA_ATTACH 69
#define MPI_ERR_RMA_SHARED 71
#define MPI_ERR_RMA_FLAVOR 70
#define MPI_ERR_SESSION 78
#define MPI_ERR_PROC_ABORTED 74
#define MPI_ERR_VALUE_TOO_LARGE 79
#define MPI_ERR_ERRHANDLER MPI_ERR_ARG /* Open MPI has neither of these two */
#define MPI_ERR_ABI MPI_ERR_OTHER
#define MPIX_ERR_PROC_FAILED 75
#define MPIX_ERR_PROC_FAILED_PENDING 76
#define MPIX_ERR_REVOKED 77
#define MPI_T_ERR_MEMORY 54
#define MPI_T_ERR_NOT_INITIALIZED 55
#define MPI_T_ERR_CANNOT_INIT 56
#define MPI_T_ERR_INVALID_INDEX 57
#define MPI_T_ERR_INVALID_ITEM 58
#define MPI_T_ERR_INVALID_HANDLE 59
#define MPI_T_ERR_OUT_OF_HANDLES 60
#define MPI_T_ERR_OUT_OF_SESSIONS 61
#define MPI_T_ERR_INVALID_SESSION 62
#define MPI_T_ERR_CVAR_SET_NOT_NOW 63
#define MPI_T_ERR_CVAR_SET_NEVER 64
#define MPI_T_ERR_PVAR_NO_STARTSTOP 65
#define MPI_T_ERR_PVAR_NO_WRITE 66
#define MPI_T_ERR_PVAR_NO_ATOMIC 67
#define MPI_T_ERR_INVALID 72
#define MPI_T_ERR_INVALID_NAME 73
#define MPI_T_ERR_NOT_SUPPORTED MPI_T_ERR_INVALID
#define MPI_T_ERR_NOT_ACCESSIBLE MPI_T_ERR_INVALID
#define MPI_ERR_LASTCODE 92

/* The tools interface */
typedef struct mca_base_var_enum_t* MPI_T_enum;
typedef struct ompi_mpit_cvar_handle_t* MPI_T_cvar_handle;
typedef struct mca_base_pvar_handle_t* MPI_T_pvar_handle;
typedef struct mca_base_pvar_session_t* MPI_T_pvar_session;
typedef struct ompi_mpit_event_registration_t* MPI_T_event_registration;
typedef struct ompi_mpit_event_instance_t* MPI_T_event_instance;
#define MPI_T_ENUM_NULL ((MPI_T_enum)0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle)0)
#define MPI_T_PVAR_HANDLE_NULL ((MPI_T_pvar_handle)0)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session)0)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)(-1))
#define MPI_T_VERBOSITY_USER_BASIC 0
#define MPI_T_VERBOSITY_USER_DETAIL 1
#define MPI_T_VERBOSITY_USER_ALL 2
#define MPI_T_VERBOSITY_TUNER_BASIC 3
#define MPI_T_VERBOSITY_TUNER_DETAIL 4
#define MPI_T_VERBOSITY_TUNER_ALL 5
#define MPI_T_VERBOSITY_MPIDEV_BASIC 6
#define MPI_T_VERBOSITY_MPIDEV_DETAIL 7
#define MPI_T_VERBOSITY_MPIDEV_ALL 8
#define MPI_T_BIND_NO_OBJECT 0
#define MPI_T_BIND_MPI_COMM 1
#define MPI_T_BIND_MPI_DATATYPE 2
#define MPI_T_BIND_MPI_ERRHANDLER 3
#define MPI_T_BIND_MPI_FILE 4
#define MPI_T_BIND_MPI_GROUP 5
#define MPI_T_BIND_MPI_OP 6
#define MPI_T_BIND_MPI_REQUEST 7
#define MPI_T_BIND_MPI_WIN 8
#define MPI_T_BIND_MPI_MESSAGE 9
#define MPI_T_BIND_MPI_INFO 10
#define MPI_T_BIND_MPI_SESSION 11
#define MPI_T_SCOPE_CONSTANT 0
#define MPI_T_SCOPE_READONLY 1
#define MPI_T_SCOPE_LOCAL 2
#define MPI_T_SCOPE_GROUP 3
#define MPI_T_SCOPE_GROUP_EQ 4
#define MPI_T_SCOPE_ALL 5
#define MPI_T_SCOPE_ALL_EQ 6
#define MPI_T_PVAR_CLASS_STATE 0
#define MPI_T_PVAR_CLASS_LEVEL 1
#define MPI_T_PVAR_CLASS_SIZE 2
#define MPI_T_PVAR_CLASS_PERCENTAGE 3
#define MPI_T_PVAR_CLASS_HIGHWATERMARK 4
#define MPI_T_PVAR_CLASS_LOWWATERMARK 5
#define MPI_T_PVAR_CLASS_COUNTER 6
#define MPI_T_PVAR_CLASS_AGGREGATE 7
#define MPI_T_PVAR_CLASS_TIMER 8
#define MPI_T_PVAR_CLASS_GENERIC 9
typedef enum MPI_T_cb_safety {
  MPI_T_CB_REQUIRE_NONE = 0,
  MPI_T_CB_REQUIRE_MPI_RESTRICTED = 1,
  MPI_T_CB_REQUIRE_THREAD_SAFE = 2,
  MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE = 3
} MPI_T_cb_safety;
typedef enum MPI_T_source_order {
  MPI_T_SOURCE_ORDERED = 0,
  MPI_T_SOURCE_UNORDERED = 1
} MPI_T_source_order;
