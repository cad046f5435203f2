//! `elfwright check`: the validator's findings, a line each.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use elfwright::Target;
use elfwright::check::{Finding, Rule, check, check_for};
use elfwright::read::Archive;

use crate::files::{self, Item, Origin};
use crate::json;
use crate::output::{BAD, HEADING, NAME, Output};

#[derive(clap::Args)]
pub struct Args {
    /// ELF files or archives
    #[arg(value_name = "FILE", required_unless_present = "rules")]
    files: Vec<PathBuf>,
    /// Do not report this rule
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name())).try_map(|name| name.parse::<Rule>()))]
    allow: Vec<Rule>,
    /// Also check that the files link with this target's code
    #[arg(long)]
    #[arg(value_parser = PossibleValuesParser::new(Target::PRESETS.iter().map(|preset| preset.0)).try_map(|name| name.parse::<Target>()))]
    target: Option<Target>,
    /// Print a JSON object for each finding
    #[arg(long)]
    json: bool,
    /// List the rules
    #[arg(long, exclusive = true)]
    rules: bool,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    for rule in Rule::ALL.iter().filter(|_| args.rules) {
        let name = out.paint(NAME, rule);
        writeln!(out, "{name:19} {}", rule.demand());
    }
    files::visit(&args.files, false, out, |out, origin, item, budget| match item {
        Item::Unreadable(error) => origin.report(out, error),
        Item::Archive(archive) => check_index(&archive).unwrap_or_else(|error| origin.report(out, error)),
        Item::Elf(elf) => {
            let findings = args.target.map_or_else(|| check(&elf), |target| check_for(&elf, &target));
            let start = out.position();
            for finding in findings.iter().filter(|finding| !args.allow.contains(&finding.rule)) {
                out.fail();
                if args.json { print_json(out, origin, finding) } else { print(out, origin, finding) }
            }
            budget.spend(out.position().wrapping_sub(start));
        }
    });
    Ok(())
}

/// Linkers go from a name in the index straight to the member's header.
fn check_index(archive: &Archive<'_>) -> anyhow::Result<()> {
    let Ok(members) =
        archive.members().map(|member| Ok(member?.record_offset())).collect::<elfwright::Result<Vec<_>>>()
    else {
        return Ok(());
    };
    for symbol in archive.symbols() {
        let symbol = symbol?;
        let (name, offset) = (symbol.name, symbol.member);
        anyhow::ensure!(
            members.binary_search(&offset).is_ok(),
            "the index puts {name} at {offset:#x}, where no member starts"
        );
    }
    Ok(())
}

fn print(out: &mut Output, origin: Origin<'_>, finding: &Finding) {
    let (origin, rule) = (out.paint(HEADING, origin), out.paint(BAD, finding.rule));
    writeln!(out, "{origin}: {rule}: {}: {}", finding.place(), finding.message);
}

fn print_json(out: &mut Output, origin: Origin<'_>, finding: &Finding) {
    json::line(out, |line| {
        origin.put_in(line);
        line.text("rule", finding.rule.name()).text("record", finding.record).put("index", finding.index);
        line.put("name", finding.name.as_deref()).text("field", finding.field).put("offset", finding.offset);
        line.text("message", &finding.message);
    });
}
