//! The page, as Chromium lays it out. The folders stay under `target/tmp/pages`, to be looked at.

use std::fs;
use std::path::Path;
use std::process::Command;
use tierdiff_reports::{Entry, Folder};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");
const MARKUP: &str = "</pre><img src=a.png><script>document.title = 'run'</script>";

/// Shows the page at the width of a phone and of a desk, and tells what each has in it.
const INSPECTOR: &str = r#"<iframe src=index.html width=400></iframe><iframe src=index.html width=1300></iframe>
<script>
onload = () => document.body.replaceChildren([...document.querySelectorAll("iframe")].map(({ contentDocument: page }) => {
  const all = selector => [...page.querySelectorAll(selector)], root = page.documentElement;
  all("details").forEach(details => details.open = true);
  const links = all("a[href^='#']");
  return `[findings ${all("[id^=finding-]").length}, injected ${all("img, script").length}, ` +
    `quoted ${page.body.innerText.includes("<img src=a.png>")}, overflows ${root.scrollWidth > root.clientWidth}, ` +
    `dead links ${links.filter(link => !page.getElementById(link.hash.slice(1))).length}]`;
}).join(""));
</script>"#;

fn write_campaign(path: &Path, findings: u64) {
    let (manifest, totals) = Folder::read(Path::new(FORMAT_1)).unwrap();
    let mut folder = Folder::create(path, &manifest).unwrap();
    let mut entries = vec![Entry::Batch(totals.finished.clone())];
    for number in 0..findings {
        let mut finding = totals.findings[0].clone();
        finding.id = format!("finding-{number}");
        finding.signature += &format!(" {number} {}", &MARKUP[..number as usize % 2 * 21]);
        finding.account += &format!("    {MARKUP}{}\n", "x".repeat(300));
        finding.first_case = Some(number);
        finding.reproducer = Folder::finding_file(&finding.id, "minimal.wat");
        let reproducer = path.join(&finding.reproducer);
        fs::create_dir_all(reproducer.parent().unwrap()).unwrap();
        fs::write(
            reproducer,
            format!("(module\n  (func (export \"{MARKUP}\")))\n"),
        )
        .unwrap();
        entries.push(Entry::Finding(finding));
    }
    folder.append(&entries).unwrap();
}

#[test]
#[ignore = "needs chromium"]
fn every_finding_is_shown_as_text_and_fits_the_window() {
    let pages = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    _ = fs::remove_dir_all(&pages);
    for findings in [0, 10, 1000] {
        let folder = pages.join(findings.to_string());
        write_campaign(&folder, findings);
        fs::write(folder.join("inspector.html"), INSPECTOR).unwrap();
        let shown = Command::new("chromium")
            .args([
                "--headless",
                "--no-sandbox",
                "--allow-file-access-from-files",
                "--dump-dom",
            ])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!(
                "--user-data-dir={}",
                pages.join("profile").display()
            ))
            .arg(folder.join("inspector.html"))
            .output()
            .unwrap();
        let (shown, quoted) = (String::from_utf8_lossy(&shown.stdout), findings > 0);
        let expected = format!(
            "[findings {findings}, injected 0, quoted {quoted}, overflows false, dead links 0]"
        );
        assert!(shown.contains(&expected.repeat(2)), "{findings}: {shown}");
    }
}
