//! Senders and a receiver in one process. The command's tests cover separate processes.

#![cfg(target_os = "linux")]

use clamber_channel::{Address, Event, Receiver, Sender};

fn address_of(receiver: &Receiver) -> Address {
    serde_json::from_str(receiver.variable().1).unwrap()
}

#[test]
fn messages_of_any_size_arrive_whole_and_in_order_though_nobody_drains() {
    let receiver = Receiver::start("test", None).unwrap();
    let mut sender = Sender::connect(&address_of(&receiver)).unwrap();
    // Several rings' worth, and one message that is larger than a ring.
    let message = |index: usize| vec![index as u8; if index == 7 { 9 << 20 } else { index % 999 }];
    (0..30_000).for_each(|index| sender.send(&message(index)));

    let mut next = 0;
    receiver.finish(|event| {
        match next {
            30_000 => assert_eq!(event, Event::Ended(0)),
            _ => assert!(event == Event::Message(0, &message(next)), "{next}"),
        }
        next += 1;
    });
    assert_eq!(next, 30_001);
}

#[test]
fn the_name_of_the_socket_is_not_enough_to_get_in() {
    let receiver = Receiver::start("test", None).unwrap();
    let mut address: serde_json::Value = serde_json::from_str(receiver.variable().1).unwrap();
    address["secret"][1] = 0.into();
    assert!(Sender::connect(&serde_json::from_value(address).unwrap()).is_none());
    receiver.finish(|event| panic!("{event:?}"));
}

#[test]
fn a_loss_is_a_gap() {
    let receiver = Receiver::start("test", None).unwrap();
    let sender = Sender::connect(&address_of(&receiver)).unwrap();
    sender.loss_flag().raise();
    let mut gaps = 0;
    receiver.finish(|event| gaps += matches!(event, Event::Gap(why) if why.contains("lost")) as u8);
    assert_eq!(gaps, 1);
}

#[test]
fn a_sender_outlives_its_receiver() {
    let receiver = Receiver::start("test", None).unwrap();
    let address = address_of(&receiver);
    let mut sender = Sender::connect(&address).unwrap();
    drop(receiver);
    sender.send(&vec![0; 9 << 20]);
    assert!(Sender::connect(&address).is_none());
}
