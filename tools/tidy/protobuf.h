// What nearly every file reads through its protos, and clang-tidy would spend most of its time on.
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/generated_message_tctable_decl.h"
#include "google/protobuf/message.h"
