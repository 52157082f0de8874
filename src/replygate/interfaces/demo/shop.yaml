# The sample shop's settings: an ordinary config file, but for $smtp_port and $orders_port.
automation:
  enabled: true
  prompt: Automate answers about brewing tea and storing tea.

governance:
  enabled: false
  proposal_providers: [microsoft, maildir]

categories:
  - name: shipping
    description: Delivery times and costs
    examples:
      - How long does shipping take?
      - Do you deliver abroad?
  - name: payments
    description: Paying and invoices
    examples:
      - Can I pay with PayPal?
      - I need an invoice.
  - name: returns
    description: Returns and damaged goods
    examples:
      - Can I send this back?
      - It arrived broken.
  - name: tea
    description: Brewing and storing tea
    examples:
      - How hot should the water be?
      - How long does tea keep?
  - name: jobs
    description: Job applications
    examples:
      - I would like to work for you.
  - name: gifts
    description: Presents and gift wrapping
    examples:
      - Can you wrap it as a gift?
  - name: subscriptions
    description: The monthly tea box
    examples:
      - Can I pause my subscription?
  - name: wholesale
    description: Supplying cafés and shops
    examples:
      - Do you have trade prices?

mailboxes:
  - address: support@larkspur.example
    display_name: Larkspur Tea
    tags: [support]
    managers: [ada@larkspur.example]
    signature: {en: "Warm wishes,\nThe Larkspur team", de: "Herzliche Grüße\nIhr Larkspur-Team"}
    provider: maildir
    path: support
    trusted_authserv_ids: [mx.larkspur.example]
    smtp: {host: 127.0.0.1, port: $smtp_port, security: none}
  - address: trade@larkspur.example
    display_name: Larkspur Trade
    tags: [trade]
    managers: [ada@larkspur.example]
    signature: "Kind regards,\nLarkspur Trade"
    provider: maildir
    path: trade
    smtp: {host: 127.0.0.1, port: $smtp_port, security: none}
  - address: jobs@larkspur.example
    tags: [jobs]
    provider: maildir
    path: jobs
    smtp: {host: 127.0.0.1, port: $smtp_port, security: none}

policies:
  - {name: Send safe answers, mailbox_scope: support, mode: auto_send_low_risk, min_confidence: 0.8}
  - {name: Draft for trade, mailbox_scope: trade, mode: auto_draft}
  - {name: Keep applications private, mailbox_scope: jobs, mode: "off"}

variables:
  - {name: return_days, value: "30"}

endpoints:
  - name: order
    kind: lookup
    description: Order status
    url: http://127.0.0.1:$orders_port/orders/{{order_number}}?customer={{customer_email}}
    arguments:
      - {name: order_number, type: reference, examples: ["#1001"]}
    customer_field: email
    results: {status: status, items: items, address: address}
    wording:
      en: {packing: being packed, shipped: on its way}
      de: {packing: beim Packen, shipped: unterwegs}
  - name: redirect
    kind: action
    description: Change the delivery address
    url: http://127.0.0.1:$orders_port/orders/{{order_number}}?customer={{customer_email}}
    body: {address: "{{new_address}}"}
    arguments:
      - {name: order_number, type: reference, examples: ["#1001"]}
      - {name: new_address, type: address}
    only_if: {order.status: packing}
    results: {address: address}

protocols:
  - name: order_status
    description: Where the customer's own order is
    category: shipping
    automated: true
    lookups: [order]
    examples:
      - "Where is my order #1001?"
      - What is the status of my order?
      - Has my order been shipped yet?
    replies:
      en: "Your order {{order_number}} ({{order.items}}) is {{order.status}}. It goes to {{order.address}}."
      de: "Ihre Bestellung {{order_number}} ist {{order.status}}. Sie geht an {{order.address}}."
  - name: change_address
    description: Changing the delivery address of an order
    category: shipping
    automated: true
    actions:
      - {name: redirect, automated: false}
    examples:
      - "Please change the delivery address of order #1001 to 3 Park Road, York YO1 7HH."
      - Can you send my order to a different address?
      - I have moved, and my order needs to go to my new address.
    replies:
      en: "We have changed the address. Your order {{order_number}} now goes to {{redirect.address}}."
      de: "Wir haben die Adresse geändert. Ihre Bestellung {{order_number}} geht nun an {{redirect.address}}."
  - name: delivery_time
    description: How long delivery takes
    category: shipping
    automated: true
    examples:
      - How long does delivery take?
      - If I order today, when will it arrive?
      - What are your shipping times?
    replies:
      en: We pack every order on the next working day. It then takes 2 to 3 working days within the country, and up to 7 to the rest of Europe.
      de: Wir packen jede Bestellung am nächsten Werktag. Im Inland dauert die Lieferung dann 2 bis 3 Werktage, ins übrige Europa bis zu 7.
  - name: shipping_cost
    description: What shipping costs
    category: shipping
    automated: true
    examples:
      - How much is shipping?
      - Is there a minimum order for free delivery?
      - What do you charge for postage?
    replies:
      en: Shipping costs €4.50, and is free for orders of €40 or more.
      de: Der Versand kostet 4,50 € und ist ab einem Bestellwert von 40 € kostenlos.
  - name: payment_methods
    description: Which payment methods we accept
    category: payments
    automated: true
    examples:
      - Which payment methods do you accept?
      - Can I pay with PayPal?
      - Do you take credit cards?
    replies:
      en: You can pay by card, PayPal, Apple Pay or bank transfer.
      de: Sie können mit Karte, PayPal, Apple Pay oder per Überweisung bezahlen.
  - name: gift_wrapping
    description: Gift wrapping and gift notes
    category: gifts
    examples:
      - Can you gift wrap my order?
      - Do you offer gift wrapping?
      - Can I add a personal note to a present?
    replies:
      en: Gladly. Tick "This is a gift" at checkout, and we wrap the order in printed paper, add your note by hand and leave the prices out. It costs €2.
  - name: returns_policy
    description: How returns work
    category: returns
    examples:
      - What is your returns policy?
      - How long do I have to return something?
      - Can I send an unopened tea back?
    replies:
      en: You can return unopened tea and unused teaware within {{return_days}} days. Print a free label at https://larkspur.example/returns and drop the parcel at any post office.
  - name: arrived_broken
    description: Something arrived broken
    category: returns
    examples:
      - My teapot arrived broken.
      - The cup was cracked when I opened the box.
      - The parcel arrived damaged.
      - What should I do about a broken item?
    replies:
      en: We are sorry that it did not reach you in one piece. Could you send us a photo of the damage and your order number? There is no need to send the pieces back.
  - name: pause_subscription
    description: Pausing or skipping the monthly tea box
    category: subscriptions
    examples:
      - How do I pause my subscription?
      - Can I skip next month's box?
      - Can I put my tea box on hold while I am away?
    replies:
      en: You can skip a box, or pause for up to 3 months, under "My subscription" at https://larkspur.example/account. A change made before the 25th counts for the next box.
  - name: trade_prices
    description: Wholesale prices for cafés and shops
    category: wholesale
    examples:
      - Do you offer wholesale prices?
      - Can we stock your teas in our café?
      - Could you send your trade price list?
    replies:
      en: We would be glad to supply you. Trade prices start at 2 kg an order, and the current list is at https://larkspur.example/trade. Tell us three teas that you would like to taste, and we will post samples.
