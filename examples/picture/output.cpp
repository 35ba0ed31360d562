#include "picture/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <stdexcept>
#include <utility>

namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, const char* cause) {
  throw std::runtime_error("cannot write " + path + ": " + cause);
}

// These signals would end the program before it has removed its temporary files.
struct write_signals_ignored {
  void (*closed_pipe)(int) = std::signal(SIGPIPE, SIG_IGN);
  void (*size_limit)(int) = std::signal(SIGXFSZ, SIG_IGN);

  ~write_signals_ignored() {
    std::signal(SIGPIPE, closed_pipe);
    std::signal(SIGXFSZ, size_limit);
  }
};

// A regular file is written under a temporary name, since the file that it replaces may be the input.
class pending_file {
 public:
  explicit pending_file(const output_file& file) : file_(file), existed_(stat(file.path.c_str(), &old_) == 0) {}
  pending_file(const pending_file&) = delete;
  pending_file& operator=(const pending_file&) = delete;
  ~pending_file() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
    if (!backup_.empty()) std::rename(backup_.c_str(), target_.c_str());
    else if (!existed_ && undoable_) unlink(target_.c_str());
  }

  [[nodiscard]] bool is_stream() const { return existed_ && !S_ISREG(old_.st_mode); }

  void open_stream() {
    if (descriptor_ < 0) descriptor_ = open(file_.path.c_str(), O_WRONLY | O_NOCTTY);
    check(descriptor_ >= 0);
  }

  void write_stream() {
    open_stream();
    write_bytes();
    check(close(std::exchange(descriptor_, -1)) == 0);
  }

  void write_temporary() {
    target_ = file_behind(file_.path);
    temporary_ = create_beside_target();
    if (existed_) {
      // Only root may give a file away, and some file systems have no modes, so a failure here is no error.
      [[maybe_unused]] const int owned = fchown(descriptor_, old_.st_uid, old_.st_gid);
      fchmod(descriptor_, old_.st_mode & ACCESSPERMS);
    }
    write_bytes();
    check(fsync(descriptor_) == 0);
    check(close(std::exchange(descriptor_, -1)) == 0);
  }

  // If `undoable`, the destructor puts back what was there unless keep() is called.
  void move_into_place(bool undoable) {
    if (undoable && existed_) {
      const std::string backup = temporary_ + ".old";
      check(std::rename(target_.c_str(), backup.c_str()) == 0);
      backup_ = backup;
    }
    check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    undoable_ = undoable;
  }

  void keep() {
    if (!backup_.empty()) unlink(std::exchange(backup_, {}).c_str());
    undoable_ = false;
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) refuse(file_.path, std::strerror(errno));
  }

  // mkstemp would not give a new file the usual mode.
  std::string create_beside_target() {
    for (int number = 0;; ++number) {
      const std::string name = "." + std::to_string(getpid()) + "." + std::to_string(number) + ".partial";
      const fs::path path = target_.parent_path() / name;
      descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
      if (descriptor_ >= 0) return path;
      check(errno == EEXIST);
    }
  }

  void write_bytes() const {
    for (std::string_view rest = file_.bytes; !rest.empty();) {
      const ssize_t written = write(descriptor_, rest.data(), rest.size());
      check(written >= 0);
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  const output_file& file_;
  struct stat old_{};
  bool existed_, undoable_ = false;
  int descriptor_ = -1;
  fs::path target_;
  std::string temporary_, backup_;
};

}  // namespace

fs::path file_behind(const std::string& path) {
  // weakly_canonical stops at a link whose file does not exist yet.
  fs::path file = fs::absolute(path);
  std::error_code error;
  while (fs::status(file, error).type() == fs::file_type::not_found && fs::is_symlink(file, error))
    file = file.parent_path() / fs::read_symlink(file);
  const fs::path resolved = fs::weakly_canonical(file, error);
  return error ? file : resolved;  // the link to a pipe, such as /dev/stdin, names no file
}

void require_writable_file(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) == 0) {
    if (S_ISDIR(file.st_mode)) refuse(path, "it is a folder");
    // Root has access to any file, but a read-only one was still meant to be kept.
    if ((file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) refuse(path, "the file is read-only");
    if (access(path.c_str(), W_OK) != 0) refuse(path, std::strerror(errno));
    if (!S_ISREG(file.st_mode)) return;
  } else if (errno != ENOENT) {
    refuse(path, std::strerror(errno));
  }
  const fs::path folder = file_behind(path).parent_path();
  if (access(folder.c_str(), W_OK) != 0) refuse(path, std::strerror(errno));
}

void write_files(const std::vector<output_file>& files) {
  const write_signals_ignored ignored;
  std::list<pending_file> regular, streams;
  for (const output_file& file : files) {
    require_writable_file(file.path);
    if (regular.emplace_back(file).is_stream()) streams.splice(streams.end(), regular, std::prev(regular.end()));
  }
  // A FIFO waits for its reader, and a user who gives up then must find no temporary file. The others are opened in
  // turn, as one reader may take them in turn.
  if (!streams.empty()) streams.front().open_stream();
  for (pending_file& file : regular) file.write_temporary();
  for (pending_file& file : streams) file.write_stream();
  for (pending_file& file : regular) file.move_into_place(&file != &regular.back());
  for (pending_file& file : regular) file.keep();
}
