use clamber_evolve::{Model, Notation};

#[test]
fn fuzzed_models_are_refused_or_fully_usable() {
    clamber_fuzz::fuzz_text(&[include_str!("version-1.json")], 20_000, |text| {
        let model = Model::from_json(text).map_err(|error| error.to_string())?;
        assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
        let columns = vec![[0.5, -2.0]; model.columns().len()];
        assert_eq!(model.predict(&columns, 2).unwrap().len(), 2);
        let export = |notation| model.export(&model.best().formula, notation);
        for notation in [Notation::C, Notation::OpenCl, Notation::Latex] {
            assert!(!export(notation).contains(['\0', '\r']));
        }
        Ok(export(Notation::Sympy))
    });
}
