Redmine::DefaultData::Loader.load('en')
Setting.notified_events = []
project = Project.create!(name: 'Shop', identifier: 'shop', is_public: true)
(1..20).each do |n|
  Issue.create!(project: project, tracker: Tracker.first, author: User.find(1), subject: "Issue #{n}",
                description: 'Some *text* about it.')
end
