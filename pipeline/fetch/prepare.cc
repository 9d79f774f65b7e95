#include "pipeline/fetch/prepare.h"

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/code_digest.h"
#include "base/extension.h"
#include "base/registry.h"
#include "base/safetensors.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/fetch/own_files.h"

namespace verbatim {
namespace {

constexpr std::string_view kRecords = "records.safetensors";

// A key for each of the spec's sources, or just one if it has none.
absl::StatusOr<std::vector<std::string>> DataKeys(const Data& data) {
  const std::string reader = ChosenExtension(data);
  VERBATIM_ASSIGN_OR_RETURN(const Reader functions, Registry<Reader>::Find(reader));
  if (!functions.reads_files && !data.source().empty()) {
    return BadInput("[", reader, "] reads no files; remove the source");
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::string code, CodeDigest(reader));
  Data config = data;
  config.clear_source();
  config.clear_records_sha256();
  config.clear_credit();
  // Protobuf's bytes are not canonical, but equal bytes do mean equal configs: at worst it misses.
  const std::string head = absl::StrCat("verbatim data 1\nreader ", code, "\nconfig ",
                                        absl::BytesToHexString(config.SerializeAsString()), "\n");
  std::vector<std::string> keys;
  for (const Source& source : data.source()) {
    std::string text = head;
    // A reader may tell its files apart by name.
    for (const SourceFile& file : source.file()) {
      absl::StrAppend(&text, "file ", file.sha256(), " ", absl::BytesToHexString(file.name()),
                      "\n");
    }
    keys.push_back(absl::StrCat(kDataKind, ".", Sha256(text)));
  }
  if (keys.empty()) keys.push_back(absl::StrCat(kDataKind, ".", Sha256(head)));
  return keys;
}

// The digest of the records under `key`, or else "".
std::string StoredDigest(Store& store, std::string_view key) {
  const absl::StatusOr<Record> record = store.local().GetRecord(key);
  if (!record.ok()) return "";
  const auto found = record->find(kRecords);
  return found == record->end() ? "" : found->second.sha256;
}

std::optional<PreparedData> Parse(std::string_view key, const std::string& digest,
                                  const MappedFile& file, const Store& store) {
  absl::StatusOr<Arrays> records = ParseSafetensors(file.bytes, file.owner);
  if (records.ok()) return PreparedData{*std::move(records), digest, true};
  store.Warn(absl::StrCat("ignoring ", key, " of the store: ", records.status().message()));
  return std::nullopt;
}

std::optional<PreparedData> FromLocalStore(const Data& data, const std::vector<std::string>& keys,
                                           Store& store) {
  for (const std::string& key : keys) {
    const auto mapped = store.MapLocal(key, kRecords);
    if (!mapped.has_value()) continue;
    const auto& [blob, file] = *mapped;
    // Only decoding may show that a pin is wrong.
    if (data.has_records_sha256() && blob.sha256 != data.records_sha256()) continue;
    if (auto prepared = Parse(key, blob.sha256, file, store)) return prepared;
  }
  return std::nullopt;
}

std::optional<PreparedData> FromRemoteCache(const Data& data, const std::vector<std::string>& keys,
                                            Store& store) {
  const Store::Check check = [&](const StoreEntry& entry) {
    const auto found = entry.record.find(kRecords);
    const bool right = found != entry.record.end() && found->second.sha256 == data.records_sha256();
    return right ? absl::OkStatus() : absl::DataLossError("it holds other records");
  };
  for (const std::string& key : keys) {
    auto entry = store.GetRemote(key, check);
    if (!entry.has_value()) continue;
    const auto file = std::make_shared<std::string>(std::move(entry->files[std::string(kRecords)]));
    if (auto prepared = Parse(key, data.records_sha256(), {*file, file}, store)) return prepared;
  }
  return std::nullopt;
}

absl::StatusOr<PreparedData> Decode(const Data& data, const std::vector<std::string>& keys,
                                    Store& store, const FetchOptions& options) {
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(ChosenExtension(data)));
  // A reader may return views of the files.
  const auto source = std::make_shared<LoadedSource>();
  if (!data.source().empty()) {
    VERBATIM_ASSIGN_OR_RETURN(*source, LoadSource(data, store, options));
  }
  VERBATIM_ASSIGN_OR_RETURN(Arrays records, reader.decode(data, source->files));
  for (auto& [name, array] : records) {
    if (array.owner == nullptr) array.owner = source;
  }
  const SafetensorsFile file(records);
  std::string digest = file.Digest();
  if (data.has_records_sha256() && digest != data.records_sha256()) {
    return BadInput("data.records_sha256 is ", data.records_sha256(), ", but the data decodes to ",
                    digest, "; if you changed the data on purpose, update or remove that field");
  }
  const std::string& key = keys[source->index];
  const Outputs outputs = {{std::string(kRecords), file.Pieces()}};
  VERBATIM_RETURN_IF_ERROR(options.offline ? store.local().Put(key, outputs)
                                           : store.Put(key, outputs));
  return PreparedData{std::move(records), std::move(digest), false};
}

}  // namespace

absl::StatusOr<PreparedData> PrepareData(Data data, Store& store, const FetchOptions& options) {
  VERBATIM_RETURN_IF_ERROR(HashOwnFiles(data));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> keys, DataKeys(data));
  if (auto cached = FromLocalStore(data, keys, store)) return *std::move(cached);
  VERBATIM_ASSIGN_OR_RETURN(const auto claim, store.local().Claim(keys[0], nullptr, options.stop));
  if (auto cached = FromLocalStore(data, keys, store)) return *std::move(cached);
  // Without a pin there is nothing to check a server's records against.
  if (data.has_records_sha256() && !options.offline) {
    if (auto cached = FromRemoteCache(data, keys, store)) return *std::move(cached);
  }
  return Decode(data, keys, store, options);
}

bool IsResolved(const Experiment& spec) {
  return spec.data().has_records_sha256() && HasAllHashes(spec.data());
}

absl::StatusOr<Experiment> ResolveSpec(Experiment spec, Store& store, const FetchOptions& options,
                                       bool* decoded) {
  if (IsResolved(spec)) return spec;
  VERBATIM_RETURN_IF_ERROR(HashOwnFiles(*spec.mutable_data()));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> keys, DataKeys(spec.data()));
  for (const std::string& key : keys) {
    const std::string digest = StoredDigest(store, key);
    if (digest.empty()) continue;
    if (spec.data().has_records_sha256() && digest != spec.data().records_sha256()) continue;
    store.local().Touch(key);
    spec.mutable_data()->set_records_sha256(digest);
    return spec;
  }
  VERBATIM_ASSIGN_OR_RETURN(const PreparedData data, PrepareData(spec.data(), store, options));
  if (decoded != nullptr && !data.from_cache) *decoded = true;
  spec.mutable_data()->set_records_sha256(data.records_sha256);
  return spec;
}

absl::StatusOr<OpenedDataset> OpenDataset(const Experiment& spec, Store& store,
                                          const FetchOptions& options) {
  const Data& data = spec.data();
  VERBATIM_ASSIGN_OR_RETURN(const Reader reader, Registry<Reader>::Find(ChosenExtension(data)));
  VERBATIM_ASSIGN_OR_RETURN(PreparedData prepared, PrepareData(data, store, options));
  VERBATIM_ASSIGN_OR_RETURN(auto dataset, reader.open(data, prepared.records, spec.split_seed()));
  return OpenedDataset{std::move(dataset), prepared.from_cache};
}

}  // namespace verbatim
