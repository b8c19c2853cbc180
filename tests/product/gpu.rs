//! `--device`.

use serde_json::json;

use crate::{Desk, Ran};

const ROPE: &str = r#"{"solver": {"device": "gpu"}, "bodies": [{"type": "rope", "pins": ["start"]}]}"#;

#[test]
#[cfg(target_os = "linux")]
fn with_no_adapter_the_run_stops_and_its_last_frame_goes_on_on_the_cpu() {
    let desk = Desk::new();
    desk.write("rope.json", ROPE);
    let mut blind = desk.command("run rope.json --save last.snapshot --out rope.csv");
    // OpenGL is left, and must not be taken.
    for variable in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"] {
        blind.env(variable, desk.path("none.json"));
    }
    Ran::from(&mut blind).assert_fails(4, &["no graphics adapter"]);
    assert!(!desk.path("rope.csv").exists());

    let resumed = desk.json("run rope.json --resume last.snapshot --device cpu --frames 5");
    assert_eq!((&resumed["device"], &resumed["gpu_share"]), (&json!("cpu"), &json!(0.0)));
    assert_eq!(resumed["state_hash"], desk.json("run rope.json --device cpu --frames 5")["state_hash"]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_summary_says_which_device_did_the_work() {
    let desk = Desk::new();
    desk.write("rope.json", ROPE);
    let rope = desk.json("run rope.json --frames 5");
    assert_eq!((&rope["device"], &rope["gpu_share"]), (&json!("gpu"), &json!(1.0)));
    assert!(desk.succeed("run rope.json --frames 1").contains(rope["adapter"].as_str().unwrap()));

    desk.write("doll.json", r#"{"bodies": [{"name": "doll", "type": "ragdoll"}]}"#);
    let doll = desk.json("run doll.json --frames 5 --device gpu");
    assert_eq!((&doll["device"], &doll["adapter"]), (&json!("cpu"), &json!(null)));
    assert_eq!(doll["warnings"], json!(["frame 1: left to the CPU: `doll`, since it has bones"]));
}
