//! Server CPU for each job and size.

use bytes::Bytes;
use crossfn::{Result, bail};
use crossfn_runtime_tests::{encode, frame, workload};

use crate::chart::{self, Group};
use crate::page::{Section, Table, figure};
use crate::programs::{Programs, Sdk};
use crate::session::{Session, cpu_per_call};

pub const SMALL: usize = 5;
pub const MEDIUM: usize = 50;
pub const LARGE: usize = 500;

pub fn request(buckets: usize) -> Bytes {
    frame(&encode::request(&workload::storage(buckets)))
}

/// `sdks` starts with crossfn and function-sdk-rust.
pub async fn measure(programs: &Programs, sdks: &[Sdk], rounds: usize) -> Result<Vec<Section>> {
    let names: Vec<_> = sdks.iter().map(|sdk| sdk.name()).collect();
    let mut table =
        Table::new([&["Job", "Resources", "Floor"], &names[..], &["crossfn ÷ floor"]].concat());
    let mut groups = Vec::new();
    for job in ["pass", "ready", "compose"] {
        for buckets in [SMALL, MEDIUM, LARGE] {
            eprintln!("measuring {job} on {buckets} resources");
            let request = request(buckets);
            let sessions = start_and_compare(programs, sdks, job, &request).await?;
            let turns: Vec<_> = sessions.iter().map(|session| (session, &request)).collect();
            let cpu = cpu_per_call(&turns, rounds).await?;
            let (ours, peers, floor) = (&cpu[0], &cpu[1..sdks.len()], &cpu[sdks.len()]);

            let mut row = vec![format!("`{job}`"), buckets.to_string()];
            row.extend([figure(floor.median()), format!("**{}**", figure(ours.median()))]);
            row.extend(
                peers
                    .iter()
                    .map(|peer| format!("{} ({:.1}×)", figure(peer.median()), peer.over(ours))),
            );
            row.push(format!("{:.2}", ours.over(floor)));
            table.push(row);
            if buckets == MEDIUM {
                let bars = names.iter().copied().zip(cpu.iter().map(|cpu| cpu.median() / 1000.0));
                groups.push(Group { title: job, bars: bars.collect() });
            }
        }
    }
    let title = format!("Milliseconds of server CPU for a call with {MEDIUM} resources");
    Ok(vec![
        Section::machine()?,
        Section::new("jobs", table).with_chart(chart::draw(&title, &groups)),
    ])
}

/// A session for each SDK, once they have all given the same response, and one for the floor.
async fn start_and_compare(
    programs: &Programs,
    sdks: &[Sdk],
    job: &str,
    request: &Bytes,
) -> Result<Vec<Session>> {
    let ours = Session::start(programs.job(sdks[0], job)).await?;
    let (expected, size) = ours.answer(request).await?;
    let mut sessions = vec![ours];
    for &sdk in &sdks[1..] {
        let session = Session::start(programs.job(sdk, job)).await?;
        let (response, _) = session.answer(request).await?;
        if response != expected {
            bail!("{} and crossfn differ on {job}:\n{response}\n{expected}", sdk.name());
        }
        sessions.push(session);
    }
    sessions.push(Session::start(programs.floor(size)).await?);
    Ok(sessions)
}
