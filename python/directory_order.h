// Lets --check meet a file system that lists directories in another order.
#ifndef VERBATIM_PYTHON_DIRECTORY_ORDER_H_
#define VERBATIM_PYTHON_DIRECTORY_ORDER_H_

namespace verbatim::python {

// From now on, the interpreter reads each directory backwards.
void ReverseDirectories();

}  // namespace verbatim::python

#endif  // VERBATIM_PYTHON_DIRECTORY_ORDER_H_
