//! Which of a `tokenizer.json`'s steps are applied, and refusing those that are not supported.

use serde_json::Value;

/// Every id is under this.
pub(super) const MAX_ID: u64 = (1 << 21) - 1;

/// The file in the current format, without the steps that follow the model. An error says what is wrong.
pub(super) fn applied(json: &str) -> Result<Value, String> {
    let json = serde_json::from_str(json.trim_start_matches('\u{FEFF}'));
    let mut file: Value = json.map_err(|error| format!("it is not JSON: {error}"))?;
    if !file["model"].is_object() {
        return Err(r#"it has no "model", as a tokenizer.json has"#.into());
    }
    for step in ["truncation", "padding", "post_processor", "decoder"] {
        file[step] = Value::Null;
    }
    // The upgrade moves some steps, and they should be refused under the names that the user knows.
    check_steps(&file)?;
    tokenizers::canonicalize_value(&mut file).map_err(|error| error.to_string())?;
    check_model(&file)?;
    Ok(file)
}

/// The steps under one key, with sequences taken apart.
pub(super) fn steps_of(step: &Value) -> Vec<&Value> {
    match step["normalizers"].as_array().or(step["pretokenizers"].as_array()) {
        Some(steps) if step["type"] == "Sequence" => steps.iter().flat_map(steps_of).collect(),
        _ => Vec::from_iter(Some(step).filter(|step| !step.is_null())),
    }
}

fn check_steps(file: &Value) -> Result<(), String> {
    if !file["model"]["type"].is_null() {
        check_type("model", &file["model"], &["BPE"])?;
    }
    for (kind, known) in [
        ("normalizer", &["NFC"][..]),
        ("piece_normalizer", &["PrefixSpace"]),
        ("pre_tokenizer", &["ByteLevel", "Split", "Digits"]),
    ] {
        steps_of(&file[kind]).into_iter().try_for_each(|step| check_type(kind, step, known))?;
    }
    for split in steps_of(&file["pre_tokenizer"]) {
        if split["invert"] == true {
            return Err("a Split with invert is not supported".into());
        }
        if !split["behavior"].is_null() && split["behavior"] != "Isolated" {
            return Err(format!(
                "a Split with the behavior {} is not supported",
                split["behavior"]
            ));
        }
    }
    Ok(())
}

fn check_type(kind: &str, step: &Value, known: &[&str]) -> Result<(), String> {
    match step["type"].as_str() {
        Some(name) if known.contains(&name) => Ok(()),
        Some(name) => Err(format!("the {kind} {name} is not supported, only {}", known.join(", "))),
        None => Err(format!("a {kind} has no type")),
    }
}

fn check_model(file: &Value) -> Result<(), String> {
    let model = &file["model"];
    check_type("model", model, &["BPE"])?;
    if model["byte_level"] != true {
        return Err("a BPE model with no ByteLevel step is not supported".into());
    }
    for setting in ["dropout", "continuing_subword_prefix", "end_of_word_suffix"] {
        let value = &model[setting];
        if !(value.is_null() || value == "" || value == 0.0) {
            return Err(format!("a model with {setting} is not supported"));
        }
    }
    let vocabulary = model["vocab"].as_object().ok_or("its vocab is no map from tokens to ids")?;
    let added = file["added_tokens"].as_array().into_iter().flatten().map(|token| &token["id"]);
    match vocabulary.values().chain(added).find(|id| id.as_u64().is_none_or(|id| id >= MAX_ID)) {
        Some(id) => Err(format!("the id {id} is no integer from 0 to {}", MAX_ID - 1)),
        None => Ok(()),
    }
}
