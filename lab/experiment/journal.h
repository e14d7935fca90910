// Finished measurements, kept on disk so that an interrupted experiment can resume.
//
// A line holds a key, and a measurement or a profile. A key is a digest of everything that this
// depends on, so a stale line is never found. A line that a crash cut short is skipped.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "tenon/ir/support/descriptor.h"
#include "tenon/lab/report/report.h"
#include "tenon/pipeline/profile/profile.h"

namespace tenon {

class Journal {
 public:
  /// With an empty `path` it lies in the user's cache under `name`, or nowhere if it cannot.
  Journal(const std::string& path, const std::string& name);

  /// These may be called on several threads at once.
  std::optional<Measurement> find(const std::string& key) const;
  void add(const std::string& key, const Measurement& measurement);
  std::optional<Profile> findProfile(const std::string& key) const;
  void add(const std::string& key, const Profile& profile);

  bool isOnDisk() const { return static_cast<bool>(file_); }
  /// Removes a journal in the user's cache. One that the user named stays.
  void finish();

 private:
  void addLine(const std::string& key, std::string_view text);

  std::string path_;
  bool isInCache_;
  std::map<std::string, std::string> earlierLines_;
  std::mutex mutex_;
  Descriptor file_;
};

}  // namespace tenon
