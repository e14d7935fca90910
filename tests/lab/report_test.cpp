// The statistics of a report and the forms of its tables, on figures that can be checked by hand.
#include <gmock/gmock.h>

#include "tenon/lab/readable.h"
#include "tenon/lab/report/findings.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/tables.h"

namespace tenon::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<Count> totalsWith(uint64_t spills) {
  return {{"instructions", 1000}, {"frame_traffic", spills}, {"spills", spills}};
}

/// A list for each program, p0 onwards: its traffic under "platform", then under "a", "b" and so
/// on.
Report reportWith(const std::vector<std::vector<uint64_t>>& traffic) {
  Report report;
  for (size_t program = 0; program < traffic.size(); ++program) {
    for (size_t i = 0; i < traffic[program].size(); ++i) {
      report.results.push_back(
          {{.totals = totalsWith(traffic[program][i])},
           'p' + std::to_string(program),
           "t",
           {.label = i == 0 ? "platform" : std::string(1, static_cast<char>('a' + i - 1)),
            .isBaseline = i == 0}});
    }
  }
  return report;
}

TEST(Statistics, IntervalsFollowStudentsTable) {
  for (const auto& [count, quantile] :
       {std::pair{2, 12.706}, {10, 2.262}, {12, 2.201}, {18, 2.110}, {62, 2.000}}) {
    std::vector<double> values(count, 4);
    std::fill_n(values.begin(), count / 2, 6);
    EXPECT_NEAR(highOf(estimateMean(values)).value_or(0), 5 + quantile / std::sqrt(count - 1),
                1e-3);
  }
  EXPECT_FALSE(estimateMean(std::array{1.0}).interval);
}

TEST(Summary, TakesGeometricMeansAndKeepsAllWithinOnePercent) {
  const Report report = reportWith({{1000, 250, 505, 512}, {10, 10, 5, 5}});
  const TargetSummary summary = summarize(report).at(0);
  EXPECT_DOUBLE_EQ(summary.rankings[kTraffic].standings[1].ratio.value_or(Estimate()).mean, 0.5);
  EXPECT_THAT(summary.rankings[kTraffic].withinOnePercent, ElementsAre(1, 2));
  EXPECT_THAT(summary.byProgram[1].rankings[kTraffic].withinOnePercent, ElementsAre(2, 3));
}

TEST(Summary, AProgramWithAlmostNoTrafficDecidesTheRatioButNotTheRanking) {
  const Report report = reportWith({{100, 120}, {100, 121}, {100, 119}, {10, 1}});
  const TargetSummary summary = summarize(report).at(0);
  const Standing& standing = summary.rankings[kTraffic].standings[1];
  EXPECT_THAT(summary.rankings[kTraffic].order, ElementsAre(0, 1));
  EXPECT_DOUBLE_EQ(standing.change.value_or(Estimate()).mean, 51.0 / 4);
  EXPECT_EQ(standing.decidesChange, "");
  EXPECT_LT(standing.ratio.value_or(Estimate{1}).mean, 1);
  EXPECT_EQ(standing.decidesRatio, "p3");
}

TEST(Summary, NamesTheProgramThatMakesTheWinner) {
  const Report report = reportWith({{100, 40, 95}, {100, 105, 95}, {100, 105, 95}});
  const TargetSummary summary = summarize(report).at(0);
  EXPECT_EQ(describeUpsets(summary, kTraffic), "Without p0 the least is b.");
  EXPECT_THAT(describeMargin(summary, kTraffic),
              AllOf(HasSubstr("16.7% less than the platform's: 83.33 against 100.00"),
                    HasSubstr("The main cause is spills (-16.67)"), HasSubstr("not significant")));
  const Table means = meansTable(summary, kTraffic);
  EXPECT_EQ(means.rows[1].back(), "least; not significant; p0 decides it");
  EXPECT_EQ(means.rows[2].back(), "");
}

TEST(Summary, SettingsWithinTheAllocatorsNoiseAreEqual) {
  Report report = reportWith({{100, 90, 95, 96}});
  EXPECT_THAT(summarize(report)[0].rankings[kTraffic].equalToBest, ElementsAre(1));
  report.results[0].seeded = {totalsWith(98), totalsWith(102)};  // They deviate by 2.
  const TargetSummary summary = summarize(report)[0];
  EXPECT_EQ(describeBest(summary, kTraffic),
            "Least frame traffic: a; equal within the noise of 5.5%: b");
  EXPECT_EQ(meansTable(summary, kTraffic).rows[3].back(), "equals the platform");
  EXPECT_THAT(summary.upsetsOf(kTraffic), IsEmpty());
}

TEST(Summary, TimesAreComparedRoundByRound) {
  Report report = reportWith({{1, 1, 1}});
  const std::vector<double> baseline{1, 2, 3, 4};
  report.results[0].timing = {baseline, 2.5, baseline};
  report.results[1].timing = {{0.9, 1.81, 2.7, 3.59}, 2.5, baseline};
  report.results[2].timing = {{0.7, 2.1, 2.2, 4.1}, 2.5, baseline};
  const Table times = timesTable(report.results).value_or(Table());
  EXPECT_EQ(times.rows.at(1).back(), "faster");
  EXPECT_EQ(times.rows.at(2).back(), "not significant");
}

TEST(Csv, KeepsFormulasAsText) {
  Report report = reportWith({{1}});
  report.results[0].program = "@p";
  report.results[0].changedFunctions.push_back({{"=f(\"a\",1)"}});
  EXPECT_THAT(formatCsv(report), AllOf(HasSubstr("\r\n'@p,"), HasSubstr(",\"'=f(\"\"a\"\",1)\",")));
}

TEST(Tables, NamesStayTextAndFiguresBecomeNumbers) {
  const Table table{"a\nb", {"name", "x", "y"}, {{"[\\a_b%", "-1,200", "+3"}, {"-1", "=no"}}};
  EXPECT_EQ(formatAsCsv(table), "name,x,y\r\n[\\a_b%,-1200,3\r\n'-1,'=no,\r\n");
  EXPECT_EQ(formatAsLatex(table), R"(% a\x0ab
\begin{tabular}{lrr}
\hline
name & x & y \\
\hline
{[}\textbackslash{}a\_b\% & $-$1,200 & +3 \\
-1 & \multicolumn{2}{l}{=no} \\
\hline
\end{tabular}
)");
}

TEST(ShellCommand, QuotesOnlyWhatAShellWouldChange) {
  EXPECT_EQ(shellCommand(std::vector<std::string>{"--a=0..2,x", "", "it's $x"}),
            R"(--a=0..2,x '' 'it'\''s $x')");
}

}  // namespace
}  // namespace tenon::test
