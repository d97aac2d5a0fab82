// Opens each MPI library that it is given, and initialises MPI through it.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    void* const library = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) return puts(dlerror());
    int (*const init)(int*, char***) = dlsym(library, "MPI_Init");
    int (*const finalize)(void) = dlsym(library, "MPI_Finalize");
    printf("%d\n", init(NULL, NULL));
    if (i == count - 1) return finalize();
  }
}
