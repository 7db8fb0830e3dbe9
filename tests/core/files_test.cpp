#include <ostream>

#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using Output = Sandbox;

TEST_F(Output, AFailedWriteKeepsTheEarlierFile) {
  write("out", "earlier");
  const auto fail_halfway = [](std::ostream& out) {
    out << "half" << std::flush;
    throw InputError({"input"}, "cause", "remedy");
  };
  EXPECT_EQ(refusal([&] { write_output("out", fail_halfway); }), "input: cause; remedy");
  EXPECT_EQ(read("out"), "earlier");
  EXPECT_THAT(files(), ElementsAre("out"));
}

TEST_F(Output, GoesThroughASymbolicLink) {
  std::filesystem::create_symlink(write("target", "earlier"), "link");
  write_output("link", [](std::ostream& out) { out << "new"; });
  EXPECT_EQ(read("target"), "new");
}

TEST_F(Output, UnwritablePlacesAreRefused) {
  EXPECT_THAT(refusal([] { require_writable("missing/out"); }), HasSubstr("missing/out: cannot write it"));
  EXPECT_THAT(refusal([] { require_writable("."); }), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal([] { write_output("/dev/full", [](std::ostream& out) { out << "x"; }); }),
              HasSubstr("No space"));
  require_writable("fine");
  EXPECT_THAT(files(), IsEmpty());
}

using Text = Sandbox;

TEST_F(Text, AShellWordStaysText) {
  for (const std::string word :
       {"plain", "", "two words", "it's", "$(touch x)", "`touch x`;", "a\nb", "*", "~", "#", "\x1b[2J"}) {
    EXPECT_EQ(run("printf %s " + shell_word(word)).out, word);
  }
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Text, MessagesCannotDriveATerminal) { EXPECT_THAT(quote("a\x1b[2Jb"), Not(HasSubstr("\x1b"))); }

}  // namespace
}  // namespace rankfit::test
