#include "python/redirect.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <system_error>
#include <vector>

namespace verbatim::python {
namespace {

// A program or library in this process.
class Object {
 public:
  explicit Object(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  const void* id() const { return segments_.data(); }

  bool Holds(const void* address, uint32_t kind = PT_LOAD) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
      return segment.p_type == kind &&
             reinterpret_cast<uintptr_t>(address) - base_ - segment.p_vaddr < segment.p_memsz;
    });
  }

  // Visits each place that holds the address of a symbol from another object.
  void ForEachImport(const std::function<void(std::string_view name, void** place)>& visit) const {
    std::map<int64_t, uintptr_t> tags;
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = At<Elf64_Dyn>(segment.p_vaddr); entry->d_tag != DT_NULL; ++entry)
        tags[entry->d_tag] = entry->d_un.d_val;
    }
    for (const auto& [table, bytes] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      const std::span all(At<Elf64_Rela>(tags[table]), tags[bytes] / sizeof(Elf64_Rela));
      // The first ones name no symbol.
      for (const Elf64_Rela& relocation : all.subspan(table == DT_RELA ? tags[DT_RELACOUNT] : 0)) {
        const Elf64_Sym& symbol = At<Elf64_Sym>(tags[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0)
          visit(At<char>(tags[DT_STRTAB]) + symbol.st_name, At<void*>(relocation.r_offset));
      }
    }
  }

  void Write(void** place, void* value) const {
    const uintptr_t size = getpagesize();
    char* page = reinterpret_cast<char*>(place) - (reinterpret_cast<uintptr_t>(place) % size);
    // The loader protects this segment, except for a last page that it shares with other data.
    const bool is_protected = Holds(page + size - 1, PT_GNU_RELRO);
    if (is_protected && mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot replace a C function");
    *place = value;
    if (is_protected) mprotect(page, size, PROT_READ);
  }

 private:
  // The loader has added the base to some addresses already.
  template <typename T>
  T* At(uintptr_t address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(address < base_ ? base_ + address : address);
  }

  uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

std::vector<Object> Objects() {
  std::vector<Object> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* all) {
        static_cast<std::vector<Object>*>(all)->emplace_back(*info);
        return 0;
      },
      &objects);
  return objects;
}

struct Redirections {
  std::mutex mutex;
  Replacements replacements;
  std::set<const void*> objects;
  std::map<void**, void*> originals;
};

Redirections& State() {
  static auto* const state = new Redirections;
  return *state;
}

void RedirectNewObjects() {
  Redirections& state = State();
  const std::scoped_lock lock(state.mutex);
  if (state.replacements.empty()) return;
  for (const Object& object : Objects()) {
    if (!state.objects.insert(object.id()).second) continue;
    object.ForEachImport([&](std::string_view name, void** place) {
      const auto found = state.replacements.find(name);
      if (found == state.replacements.end()) return;
      state.originals.emplace(place, *place);
      object.Write(place, found->second);
    });
  }
}

// The interpreter names modules by path, so it does not matter who seems to call dlopen.
void* OpenAndRedirect(const char* path, int flags) {
  void* library = dlopen(path, flags);
  if (library != nullptr) RedirectNewObjects();
  return library;
}

}  // namespace

void RedirectCalls(const Replacements& replacements) {
  static std::once_flag once;
  std::call_once(once, RedirectInterpreterCalls,
                 Replacements{{"dlopen", Address(OpenAndRedirect)}});
  {
    const std::scoped_lock lock(State().mutex);
    State().replacements = replacements;
  }
  RedirectNewObjects();
}

void RestoreCalls() {
  Redirections& state = State();
  const std::scoped_lock lock(state.mutex);
  for (const Object& object : Objects()) {
    for (const auto& [place, original] : state.originals) {
      if (object.Holds(static_cast<void*>(place))) object.Write(place, original);
    }
  }
  state.replacements.clear();
  state.objects.clear();
  state.originals.clear();
}

void RedirectInterpreterCalls(const Replacements& replacements) {
  const void* const interpreter = dlsym(RTLD_DEFAULT, "Py_GetVersion");
  for (const Object& object : Objects()) {
    if (!object.Holds(interpreter)) continue;
    object.ForEachImport([&](std::string_view name, void** place) {
      if (replacements.contains(name)) object.Write(place, replacements.at(name));
    });
  }
}

}  // namespace verbatim::python
