// What the locked compiler's headers expect of the C++ library, and that of GCC 8 lacks. The link
// against old_libstdcxx.sh's stand-in names any further symbol that belongs here.
#include <cstddef>
#include <new>
#include <sstream>
#include <string>

// NOLINTBEGIN
void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }
template void std::string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);
template std::basic_ostringstream<char>::basic_ostringstream();
template std::basic_stringstream<char>::basic_stringstream();
template std::string std::stringbuf::str() &&;
template std::string std::stringbuf::str() const&;
// NOLINTEND
