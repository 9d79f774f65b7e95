#include "pipeline/spec/published.h"

#include <string>
#include <utility>

#include "base/io/url.h"

namespace verbatim {

Experiment WithoutSecrets(Experiment spec) {
  for (int i = 0; i < spec.data().source_size(); ++i) {
    for (SourceFile& file : *spec.mutable_data()->mutable_source(i)->mutable_file()) {
      for (std::string& url : *file.mutable_url()) url = PublicUrl(url);
    }
  }
  return spec;
}

Experiment ForPublishing(Experiment spec) {
  for (Source& source : *spec.mutable_data()->mutable_source()) {
    for (SourceFile& file : *source.mutable_file()) {
      if (file.has_path() && file.has_name()) file.set_path(file.name());
    }
  }
  return WithoutSecrets(std::move(spec));
}

}  // namespace verbatim
