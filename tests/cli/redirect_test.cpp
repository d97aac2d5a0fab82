// The audit library and the compiler wrappers, in a moved installation whose libweft is a
// stand-in: each library here has one function, which returns its name.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Moved : public ShellTest {
 protected:
  Moved() {
    write_file("library.c", "const char* name(void) { return NAME; }");
    write_file("open.c", R"(#define _GNU_SOURCE
      #include <dlfcn.h>
      #include <stdio.h>
      int main(int count, char** words) {
        void* library = dlopen(words[1], RTLD_NOW);
        if (!library) return puts("not loaded") < 0;
        const char* (*name)(void) = dlsym(library, "name");
        Dl_info place;
        dladdr(name, &place);
        return puts(count > 2 ? place.dli_fname : name()) < 0;
      })");
    write_file("main.c", R"(#include <stdio.h>
      const char* name(void);
      int main(void) { return puts(name()) < 0; })");
    output_of(R"(
      mkdir -p 'my, weft'/{bin,lib}; cp "$build"/bin/weft{,cc,c++} 'my, weft/bin'
      cp "$build/lib/libweft_audit.so" 'my, weft/lib'
      cc -shared -fPIC -DNAME='"weft"' -Wl,-soname,libweft.so.0 library.c -o 'my, weft/lib/libweft.so.0'
      cc -shared -x c /dev/null -o 'my, weft/lib/libweft_core.so'
      ln -s libweft.so.0 'my, weft/lib/libweft.so'; ln -s 'my, weft/bin' bin)");
  }

  /// Builds `./app`, whose DT_RPATH leads to another library of that name.
  void link_against(const std::string& soname) const {
    output_of("soname=" + soname + R"(
      cc -shared -fPIC -DNAME='"other"' -Wl,-soname,$soname library.c -o $soname
      cc main.c ./$soname -Wl,--disable-new-dtags,-rpath,"$PWD" -o app)");
  }

  /// Builds `./open`, and a library in the folder `other`, which is on the loader's path.
  [[nodiscard]] static std::string with_library(const std::string& file, const std::string& flags) {
    return R"(mkdir -p other; export LD_LIBRARY_PATH=other; [[ -e open ]] || cc open.c -ldl -o open
      cc -shared -fPIC -DNAME='"other"' library.c -o other/)" +
           file + " " + flags + "\n";
  }
};

TEST_F(Moved, EachNameOfTheMpichAbiLeadsToWeft) {
  for (const char* const soname : {"libmpi.so.12", "libmpich.so.12", "libmpi.so.0"}) {
    link_against(soname);
    EXPECT_EQ(output_of("./app; bin/weft run -n 2 ./app; bin/weft exec ./app"),
              "other\nweft\nweft\nweft\n");
  }
}

TEST_F(Moved, OtherLibrariesAreLeftAlone) {
  for (const char* const soname : {"libmpi.so.120", "mylibmpi.so.12", "libmpifort.so.12"}) {
    link_against(soname);
    EXPECT_EQ(output_of("bin/weft exec ./app"), "other\n");
  }
}

TEST_F(Moved, ALibraryOpenedByPathLeadsToWeft) {
  link_against("libmpi.so.12.4.0");
  EXPECT_EQ(output_of("cc open.c -ldl -o open; bin/weft exec ./open \"$PWD/libmpi.so.12.4.0\""),
            "weft\n");
}

TEST_F(Moved, AnyNameLeadsToWeftIfTheSonameDoes) {
  for (const std::string file : {"libmpi.so", "libmpich.so", "libmpi-1a2b.so.12"}) {
    EXPECT_EQ(output_of("file=" + file + "\n" + with_library(file, "-Wl,-soname,libmpi.so.12") + R"(
        ./open $file; for name in $file other/$file; do bin/weft exec ./open $name; done
        bin/weft exec ./open $file where)"),
              "other\nweft\nweft\n" + folder() + "/my, weft/lib/libweft.so.0\n");
  }
}

TEST_F(Moved, AWeftThatFailsToLoadUnderAPlainNameIsAnErrorOfDlopen) {
  EXPECT_EQ(output_of(with_library("libmpi.so", "-Wl,-soname,libmpi.so.12") + R"(
      echo 'int absent(void); int call(void) { return absent(); }' |
        cc -shared -fPIC -x c - -o my*/lib/libweft.so.0
      bin/weft exec ./open libmpi.so)"),
            "not loaded\n");
}

TEST_F(Moved, AnMpiThatWeftCannotReplaceStopsTheJob) {
  const std::string open = "bin/weft exec ./open ";
  const std::string refusal = ", an MPI library that Weft cannot replace";
  expect_failure(with_library("libmpi.so.20", "-Dname=PMPI_Init") + open + "libmpi.so.20", 1,
                 refusal);
  expect_failure(with_library("libmpi.so", "") + open + "other/libmpi.so", 1,
                 "./open loads other/libmpi.so" + refusal);
  expect_failure(
      with_library("libmpi.so", "-Wl,-soname,libmpi.so.12") + open + "'$ORIGIN/other/libmpi.so'", 1,
      refusal);
  expect_failure(with_library("libmpi_ibm.so.3", "-Dname=PMPI_Init") + open + "libmpi_ibm.so.3", 1,
                 refusal);
  EXPECT_EQ(output_of(with_library("libmpi_tools.so", "") + open + "libmpi_tools.so"), "other\n");
}

TEST_F(Moved, OpenMpisNamesLeadToTheirStandIns) {
  for (const std::string soname : {"libmpi.so.40", "libmpi_mpifh.so.40"}) {
    link_against(soname);
    EXPECT_EQ(
        output_of("soname=" + soname + R"(; folder='my, weft/lib/weft/open_mpi'; mkdir -p "$folder"
        cc -shared -fPIC -DNAME='"weft"' -Wl,-soname,$soname library.c -o "$folder/$soname"
        ./app; bin/weft exec ./app)"),
        "other\nweft\n");
  }
}

TEST_F(Moved, TheUsersAuditorsStayAndWeftsComesOnce) {
  write_file("mine.c", "unsigned la_version(unsigned version) { return version; }");
  EXPECT_EQ(
      output_of("cc -shared -fPIC -nostdlib mine.c -o mine.so\n"
                "LD_AUDIT=./mine.so:$build/lib/libweft_audit.so bin/weft exec printenv LD_AUDIT"),
      folder() + "/my, weft/lib/libweft_audit.so:./mine.so\n");
}

TEST_F(Moved, AnAuditorThatWouldBeSkippedIsAnError) {
  expect_failure("cp -r 'my, weft' a:b; a:b/bin/weft exec true", 1, "no ':'");
  expect_failure("far=$(printf %0240d 0); cp -r 'my, weft' $far; $far/bin/weft exec true", 1,
                 "254");
  expect_failure("rm my*/lib/libweft_audit.so; bin/weft run -n 2 true", 1, "libweft_audit.so");
}

TEST_F(Moved, AuditingLoadsNoSecondCLibrary) {
  const std::string count = " grep -c 'libc\\.so' /proc/self/maps";
  EXPECT_EQ(output_of("bin/weft exec" + count), output_of(count));
}

TEST_F(Moved, LibrariesWithMuchStaticTlsStillLoad) {
  link_against("libmpi.so.12");
  write_file("tls.c", "static __thread char room[BYTES]; char* use(void) { return room; }");
  EXPECT_EQ(output_of(R"(
      for bytes in 800 3000 500000; do
        cc -shared -fPIC -ftls-model=initial-exec -DBYTES=$bytes tls.c -o $bytes.so
        export libraries="$libraries ./$bytes.so"
        bin/weft exec env LD_PRELOAD="$libraries" ./app
      done
      GLIBC_TUNABLES=glibc.malloc.check=0 bin/weft exec env LD_PRELOAD=./3000.so \
        printenv GLIBC_TUNABLES | cut -d: -f1
      bin/weft exec sh -c 'echo ${GLIBC_TUNABLES-unset}')"),
            "weft\nweft\nweft\nglibc.malloc.check=0\nunset\n");
}

TEST_F(Moved, WrappersLinkProgramsThatFindWeft) {
  EXPECT_EQ(output_of(R"sh(bin/weftcc main.c -o one; ./one
                         bin/weftcc -c main.c; bin/weftc++ main.o -o two; ./two
                         eval "$(bin/weftcc -show main.c -o 'th$r"ee')"; ./'th$r"ee')sh"),
            "weft\nweft\nweft\n");
}

TEST_F(Moved, WrappersLinkOnlyWhenTheCompilerWould) {
  for (const std::string flag : {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}) {
    EXPECT_THAT(output_of("bin/weftcc -show " + flag + " main.c"), Not(HasSubstr("-lweft")));
  }
  EXPECT_THAT(output_of("bin/weftcc -show -MD main.c"), HasSubstr("-lweft"));
  output_of("bin/weftcc -v");
}

TEST_F(Moved, WrappersRunTheChosenCompiler) {
  EXPECT_THAT(output_of("WEFT_CC='echo my cc' bin/weftcc -c a.c"), testing::StartsWith("my cc -I"));
  EXPECT_THAT(output_of("WEFT_CXX=clang++ bin/weftc++ -show"), testing::StartsWith("clang++ -I"));
  EXPECT_EQ(shell("WEFT_CC=false bin/weftcc a.c").status, 1);
  expect_failure("WEFT_CC=no-such-cc bin/weftcc a.c", 127, "no-such-cc");
}

}  // namespace
}  // namespace weft::test
