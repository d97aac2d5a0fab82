// Succeeds if both the MPI library that it links and plain libmpi.so have the name that it is
// given.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const char* library_name(void);

int main(int count, char** words) {
  void* const plain = dlopen("libmpi.so", RTLD_NOW);
  if (count != 2 || plain == NULL) return 2;
  const char* (*name_of_plain)(void) = NULL;
  *(void**)&name_of_plain = dlsym(plain, "library_name");
  printf("linked %s, opened %s\n", library_name(), name_of_plain());
  return strcmp(library_name(), words[1]) != 0 || strcmp(name_of_plain(), words[1]) != 0;
}
