//! reins-agents(7) lists what each agent lacks, as its description does.

use super::source;
use reins::agents::{ALL, Ability, Agent};

#[test]
fn the_table_of_what_agents_lack_is_their_descriptions() {
    let page = source("man/reins-agents.7");
    let table = page.lines().skip_while(|line| !line.starts_with(".It Sy Agent Ta Sy Lacks")).skip(1);
    let listed: Vec<_> = table.take_while(|line| *line != ".El").collect();
    let rows = |agent: &&'static Agent| {
        let label = agent.label;
        let row =
            move |(ability, why): &(Ability, &str)| format!(".It {label} Ta {} Ta {why}", ability.name());
        agent.lacks.iter().map(row)
    };
    assert_eq!(listed, ALL.iter().flat_map(rows).collect::<Vec<_>>());
}
