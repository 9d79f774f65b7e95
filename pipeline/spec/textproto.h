// Protobuf's text format as people write it: in any editor, and with mistakes.
#ifndef VERBATIM_PIPELINE_SPEC_TEXTPROTO_H_
#define VERBATIM_PIPELINE_SPEC_TEXTPROTO_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"

namespace verbatim {

inline constexpr int kMaxTextprotoDepth = 16;

// Replaces `message`. A byte-order mark, any line ends and no-break spaces are read as the plain
// text. What could be misread, such as 010 or 0,5, is refused. An error is InvalidArgument and
// starts with "LINE:COLUMN: ". `places`, unless null, receives where each field was written.
absl::Status ParseTextproto(std::string_view text, google::protobuf::Message& message,
                            google::protobuf::TextFormat::ParseInfoTree* places = nullptr);

// A field to a line, indented by `depth` levels, with numbers that read back exactly.
std::string PrintTextproto(const google::protobuf::Message& message, int depth = 0);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_TEXTPROTO_H_
