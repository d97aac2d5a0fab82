/* Checks the tools interface on two ranks, and prints what fails. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void check(int holds, int line, const char* text) {
  if (!holds) printf("line %d: %s\n", line, text);
  failures += !holds;
}
#define CHECK(condition) check(condition, __LINE__, #condition)
#define GIVES(code, call) CHECK((call) == (code))
#define OK(call) GIVES(MPI_SUCCESS, call)

static MPI_T_cvar_handle control(const char* name) {
  int index = -1, count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  OK(MPI_T_cvar_get_index(name, &index));
  OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
  return handle;
}

static MPI_T_pvar_handle meter(MPI_T_pvar_session session, const char* name, int class) {
  int index = -1, count = 0;
  MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
  OK(MPI_T_pvar_get_index(name, class, &index));
  OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
  CHECK(count == 1);
  return handle;
}

static unsigned long long reading(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  unsigned long long value = ~0ULL;
  OK(MPI_T_pvar_read(session, handle, &value));
  return value;
}

static void describe_a_choice(void) {
  int index = -1, length = 5, scope = -1, items = 0, value = -1;
  char name[16] = "";
  MPI_Datatype type;
  MPI_T_enum words;
  OK(MPI_T_cvar_get_index("WEFT_CHECKS", &index));
  OK(MPI_T_cvar_get_info(index, name, &length, NULL, &type, &words, NULL, NULL, NULL, &scope));
  CHECK(strcmp(name, "WEFT") == 0 && type == MPI_INT && scope == MPI_T_SCOPE_ALL_EQ);
  OK(MPI_T_enum_get_info(words, &items, NULL, &length));
  CHECK(items == 3 && length == sizeof "WEFT_CHECKS");
  OK(MPI_T_enum_get_item(words, 1, &value, name, &length));
  CHECK(value == 1 && strcmp(name, "warn") == 0 && length == sizeof "warn");
  GIVES(MPI_T_ERR_INVALID_INDEX, MPI_T_enum_get_item(words, 3, &value, name, &length));
  GIVES(MPI_T_ERR_INVALID_HANDLE, MPI_T_enum_get_info(MPI_T_ENUM_NULL, &items, NULL, NULL));
  GIVES(MPI_T_ERR_INVALID_NAME, MPI_T_cvar_get_index("WEFT_NOTHING", &index));
}

/* The test sees that WEFT_PROFILE takes effect. */
static void write_settings(void) {
  const int too_many = 1000;
  int number = 0;
  unsigned long long bytes = 0;
  MPI_T_cvar_handle threads = control("WEFT_ENGINE_THREADS");
  GIVES(MPI_T_ERR_INVALID, MPI_T_cvar_write(threads, &too_many));
  OK(MPI_T_cvar_read(threads, &number));
  CHECK(number == 1);
  OK(MPI_T_cvar_read(control("WEFT_CREDIT"), &bytes));
  CHECK(bytes == 4 << 20);
  OK(MPI_T_cvar_write(control("WEFT_PROFILE"), "from_tool"));
  MPI_T_cvar_handle copy = threads;
  OK(MPI_T_cvar_handle_free(&threads));
  CHECK(threads == MPI_T_CVAR_HANDLE_NULL);
  GIVES(MPI_T_ERR_INVALID_HANDLE, MPI_T_cvar_read(copy, &number));
}

static void sum_bytes(int count) {
  char bytes[16] = "";
  MPI_Allreduce(MPI_IN_PLACE, bytes, count, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

static void measure(void) {
  MPI_T_pvar_session first, second;
  OK(MPI_T_pvar_session_create(&first));
  OK(MPI_T_pvar_session_create(&second));
  MPI_T_pvar_handle calls = meter(first, "weft_calls", MPI_T_PVAR_CLASS_COUNTER);
  MPI_T_pvar_handle bytes = meter(first, "weft_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
  MPI_T_pvar_handle time = meter(first, "weft_call_time", MPI_T_PVAR_CLASS_TIMER);
  MPI_T_pvar_handle other = meter(second, "weft_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
  sum_bytes(1);
  OK(MPI_T_pvar_start(first, MPI_T_PVAR_ALL_HANDLES));
  sum_bytes(2);
  OK(MPI_T_pvar_start(second, other));
  sum_bytes(4);
  OK(MPI_T_pvar_stop(first, MPI_T_PVAR_ALL_HANDLES));
  sum_bytes(8);
  CHECK(reading(first, calls) == 2 && reading(first, bytes) == 6 && reading(second, other) == 12);
  double seconds = 0;
  OK(MPI_T_pvar_read(first, time, &seconds));
  CHECK(seconds > 0);

  unsigned long long value = 0;
  OK(MPI_T_pvar_readreset(second, other, &value));
  CHECK(value == 12 && reading(second, other) == 0 && reading(first, bytes) == 6);
  OK(MPI_T_pvar_write(second, other, &value));
  sum_bytes(1);
  CHECK(reading(second, other) == 13);
  OK(MPI_T_pvar_reset(first, MPI_T_PVAR_ALL_HANDLES));
  CHECK(reading(first, calls) == 0);

  GIVES(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_read(first, other, &value));
  GIVES(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_read(first, MPI_T_PVAR_ALL_HANDLES, &value));
  OK(MPI_T_pvar_handle_free(first, &calls));
  CHECK(calls == MPI_T_PVAR_HANDLE_NULL);
  OK(MPI_T_pvar_session_free(&second));
  GIVES(MPI_T_ERR_INVALID_SESSION, MPI_T_pvar_start(second, other));
}

static void list_categories(void) {
  int count = 0, controls = 0, meters = 0, indices[2] = {-1, -1};
  OK(MPI_T_category_get_num(&count));
  for (int category = 0; category < count; ++category) {
    int its_controls = 0, its_meters = 0;
    OK(MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &its_controls, &its_meters, NULL));
    OK(MPI_T_category_get_pvars(category, 1, indices));
    controls += its_controls;
    meters += its_meters;
  }
  CHECK(indices[0] == 0 && indices[1] == -1);
  GIVES(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_cvars(count, 1, indices));
  CHECK(MPI_T_cvar_get_num(&count) == MPI_SUCCESS && count == controls);
  CHECK(MPI_T_pvar_get_num(&count) == MPI_SUCCESS && count == meters);
}

static void find_no_events(void) {
  int count = -1, length = 0;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Count ticks = 0;
  MPI_T_event_registration registration = NULL;
  CHECK(MPI_T_event_get_num(&count) == MPI_SUCCESS && count == 0);
  GIVES(MPI_T_ERR_INVALID_NAME, MPI_T_event_get_index("any", &count));
  GIVES(MPI_T_ERR_INVALID_INDEX, MPI_T_event_handle_alloc(0, NULL, MPI_INFO_NULL, &registration));
  GIVES(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_handle_free(registration, NULL, NULL));
  GIVES(MPI_T_ERR_INVALID_INDEX, MPI_T_source_get_timestamp(0, &ticks));
  OK(MPI_Error_string(MPI_T_ERR_INVALID_INDEX, text, &length));
  CHECK(strstr(text, "index") != NULL);
}

int main(int count, char** words) {
  int number = 0;
  (void)words;
  GIVES(MPI_T_ERR_NOT_INITIALIZED, MPI_T_cvar_get_num(&number));
  OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &number));
  CHECK(number == MPI_THREAD_MULTIPLE);
  describe_a_choice();
  if (count > 1) write_settings();
  MPI_Init(NULL, NULL);
  number = 1;
  GIVES(MPI_T_ERR_CVAR_SET_NEVER, MPI_T_cvar_write(control("WEFT_ENGINE_THREADS"), &number));
  measure();
  list_categories();
  find_no_events();
  MPI_Finalize();
  OK(MPI_T_finalize());
  GIVES(MPI_T_ERR_NOT_INITIALIZED, MPI_T_finalize());
  return failures != 0;
}
