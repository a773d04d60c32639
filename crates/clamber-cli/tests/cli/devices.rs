use crate::TestDir;

#[test]
fn text_and_json_list_the_same_devices() {
    let dir = TestDir::new();
    let text = dir.run("devices").stdout;
    let devices: Vec<serde_json::Value> =
        serde_json::from_str(&dir.run("devices --json").stdout).unwrap();
    assert!(!devices.is_empty());
    for (index, device) in devices.iter().enumerate() {
        assert_eq!(device["index"], index);
        assert!(device["max_allocation"].as_u64().unwrap() > 0);
        assert!(text.contains(&format!("{index}: {}", device["name"].as_str().unwrap())));
    }
}

#[test]
fn without_a_driver_it_says_what_to_install() {
    let dir = TestDir::new();
    dir.write("a.xyz", "1 2 3\n");
    for command in ["devices", "devices --json", "knn a.xyz -k 1"] {
        dir.run_without_driver(command).assert_failed(3, "PoCL");
    }
}

#[test]
fn the_option_overrides_the_environment() {
    let dir = TestDir::new();
    dir.write("a.xyz", "1 2 3\n");
    let environment = [("CLAMBER_DEVICE", "abacus")];
    dir.run_with(&environment, "knn a.xyz -k 1")
        .assert_failed(2, "abacus");
    dir.run_with(&[], "knn a.xyz -k 1 --device abacus")
        .assert_failed(2, "abacus");
    let outcome = dir.run_with(&environment, "knn a.xyz -k 1 --device 0");
    assert_eq!(outcome.stdout, "query,rank,index,distance\n0,0,0,0.0\n");
}
